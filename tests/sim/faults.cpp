#include "tests/sim/faults.hpp"

#include <algorithm>
#include <chrono>
#include <fstream>
#include <map>
#include <mutex>
#include <set>
#include <thread>

#include "formatters/parse.hpp"
#include "netlink/posix/error.hpp"
#include "tests/sim/interposer.hpp"

namespace rdmafs::scenario {
namespace {

using netlink::Attr;
using netlink::Command;

// The queries of one device. Each blocks while it is stalled, and then returns 0 or its errno.
class Firmware {
public:
    Firmware(std::filesystem::path faults, std::string device)
        : faults_(std::move(faults)), device_(std::move(device)) {}

    [[nodiscard]] int counters(int usual_errno = EIO) const {
        stall("stall-");
        std::this_thread::sleep_for(std::chrono::milliseconds(number_in("slow-", 0).value_or(0)));
        return number_in("fail-", usual_errno).value_or(0);
    }

    [[nodiscard]] int pma() const {
        const int code = counters(EINVAL);
        return code != 0 ? code : ask("pma-", EINVAL);
    }

    [[nodiscard]] int tables() const { return ask("tables-", EIO); }
    [[nodiscard]] int ports() const { return ask("ports-", EIO); }
    void summary() const { stall("stall-all-"); }
    [[nodiscard]] bool is_down() const { return has("down-"); }

private:
    [[nodiscard]] bool has(const std::string& fault) const {
        std::error_code ignored;
        return std::filesystem::exists(faults_ / (fault + device_), ignored);
    }

    // Nothing if there is no such file.
    [[nodiscard]] std::optional<int> number_in(const std::string& fault, int if_empty) const {
        if (!has(fault)) {
            return std::nullopt;
        }
        int number = 0;
        return std::ifstream(faults_ / (fault + device_)) >> number ? number : if_empty;
    }

    void stall(const std::string& fault) const {
        while (has(fault) || has("stall-all-")) {
            std::this_thread::sleep_for(std::chrono::milliseconds(10));
        }
    }

    [[nodiscard]] int ask(const std::string& kind, int usual_errno) const {
        stall("stall-" + kind);
        return number_in("fail-" + kind, usual_errno).value_or(0);
    }

    std::filesystem::path faults_;
    std::string device_;
};

class FaultySysfs final : public FileTree {
public:
    FaultySysfs(std::shared_ptr<const FileTree> inner, std::filesystem::path faults)
        : inner_(std::move(inner)), faults_(std::move(faults)) {}

    [[nodiscard]] std::optional<std::vector<FileInfo>> list(const std::string& path) const override {
        return inner_->list(path);
    }

    [[nodiscard]] std::string read(const std::string& path) const override {
        static_cast<void>(inner_->read(path));  // a file that is missing asks no driver
        if (const int code = ask_driver(path); code != 0) {
            throw Error::system(code, last_component(path));
        }
        return inner_->read(path);
    }

    void write(const std::string& path, std::string_view bytes) const override { inner_->write(path, bytes); }

    [[nodiscard]] std::optional<std::string> follow(const std::string& path) const override {
        return inner_->follow(path);
    }

private:
    [[nodiscard]] int ask_driver(const std::string& path) const {
        static const std::set<std::string_view> port_attributes{
            "cap_mask", "lid", "lid_mask_count", "phys_state", "rate", "sm_lid", "sm_sl", "state"};
        const auto steps = text::split(path, '/');
        const auto top = std::find(steps.begin(), steps.end(), "infiniband");  // then DEV/ports/N/NAME
        if (steps.end() - top < 5 || top[2] != "ports") {
            return 0;
        }
        const Firmware firmware(faults_, std::string(top[1]));
        if (top[4] == "counters") {
            return firmware.pma();
        }
        if (top[4] == "hw_counters") {
            return steps.back() == "lifespan" ? 0 : firmware.counters();
        }
        return port_attributes.contains(top[4]) ? firmware.ports() : 0;
    }

    std::shared_ptr<const FileTree> inner_;
    std::filesystem::path faults_;
};

struct FaultyDevice {
    Firmware firmware;
    Port healthy_port;  // the first
};

void set_first_port(sim::Kernel& kernel, DeviceIndex index, const FaultyDevice& device) {
    const std::lock_guard lock(kernel.mutex);
    Port& port = kernel.find(index)->ports.front().attributes = device.healthy_port;
    if (device.firmware.is_down()) {
        port.state = PortState::down;
        port.physical_state = PhysicalState::polling;
    }
}

}  // namespace

void add_faults(Host& host, const std::shared_ptr<sim::Kernel>& kernel,
                const std::filesystem::path& directory) {
    const auto devices = std::make_shared<std::map<DeviceIndex, FaultyDevice>>();
    for (const sim::Device& device : kernel->devices) {
        devices->emplace(device.attributes.index,
                         FaultyDevice{{directory, device.attributes.name}, device.ports.front().attributes});
    }
    const auto admit = [kernel, devices](Command command, const netlink::Attributes& request, bool) {
        const auto index = request.get<DeviceIndex>(Attr::dev_index);
        if (!index || !devices->contains(*index)) {
            return 0;
        }
        const FaultyDevice& device = devices->at(*index);
        switch (command) {
            case Command::stat_get:
                return !request.has(Attr::stat_res) && device.firmware.counters() != 0 ? EINVAL : 0;
            case Command::res_qp_get:
            case Command::res_cm_id_get: return device.firmware.tables();
            case Command::res_get: device.firmware.summary(); return 0;
            case Command::port_get: {
                const int code = device.firmware.ports();
                set_first_port(*kernel, *index, device);
                return code;
            }
            default: return 0;
        }
    };
    host.rdma = interpose(host.rdma, {.admit = admit});
    host.sysfs = std::make_shared<FaultySysfs>(host.sysfs, directory);
}

}  // namespace rdmafs::scenario
