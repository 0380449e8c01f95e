#include "mount-helpers/rdmafs-save/contents.hpp"

#include <algorithm>

#include "formatters/parse.hpp"
#include "fs/host/host.hpp"
#include "fs/host/pci_tree.hpp"
#include "fs/host/saved/capture_format.hpp"
#include "fs/tree/paths.hpp"
#include "netlink/posix/error.hpp"

namespace rdmafs {
namespace {

using Type = FileInfo::Type;

const CopiedFile a_directory{{.type = Type::directory, .permissions = 0755}};

CopiedFile a_link(const std::string& path, std::string_view target) {
    return {{.type = Type::link, .permissions = 0777, .link_text = relative_link(parent_path(path), target)}};
}

std::string in_sys(std::string_view path) {
    return join_path(capture::sysfs_directory, path);
}

std::string in_tree(std::string_view path) {
    return join_path(capture::tree_directory, path);
}

// These tell of the reading of all the rest.
bool is_read_last(std::string_view path) {
    return path == "daemon" || path.starts_with("events") || path == "json/events.json" ||
           path == "json/incomplete.json";
}

// A capture of format 1 has no such file, and needs none. What is left of it is the sample.
void agree_on_verdict(Copy& copy) {
    CopiedFile& verdict = copy.at(tree::verdict_file);
    for (const char* path : tree::files_of_verdict) {
        const std::size_t end = verdict.bytes.find('\0');
        if (const auto file = copy.find(path); file != copy.end() && end != std::string::npos) {
            file->second.bytes = verdict.bytes.substr(0, end);
            file->second.error = 0;
        }
        verdict.bytes.erase(0, end + 1);
    }
}

// The tables come first and together, so that they show one moment and share their queries. That also
// finds every stalled adapter in one timeout.
Copy copy_tree(const CaptureSource& source) {
    const auto& tree = source.tree;
    const auto devices = std::make_shared<Copy>();
    const auto history = std::make_shared<Copy>();
    const auto is_table = [devices, history](const std::string& path, const FileInfo& file) {
        Copy* later = is_read_last(path)                ? history.get()
                      : path == tree::devices_directory ? devices.get()
                                                        : nullptr;
        // The lists in history/ are made from the samples that are saved.
        return path != tree::history_directory_name &&
               (later == nullptr || !later->emplace(path, CopiedFile{file}).second);
    };
    Copy copy = copy_files({tree, is_table}, {{"", a_directory}, {tree::verdict_file, {}}});
    agree_on_verdict(copy);
    const CopyPlan rest{
        .tree = tree,
        .wanted = [](const std::string&, const FileInfo&) { return true; },
        .withheld = [](const std::string&, const FileInfo& file) { return is_root_only(file); }};
    for (const auto& part : {devices, history}) {
        copy.merge(copy_files(rest, *part));
    }
    if (!copy.contains("daemon/source") || copy.at("daemon/source").error != 0) {
        throw Error(ENOTCONN, "the mount went away while it was being read; try again");
    }
    return copy;
}

// What lspci, hwloc, NHC and ibdev2netdev read. Other attributes can disturb a device, or are of no use.
bool is_worth_saving(const std::string& /*path*/, const FileInfo& file) {
    static const std::vector<std::string_view> names = text::split(
        // Of a PCI function, or another parent.
        "aer_dev_correctable aer_dev_fatal aer_dev_nonfatal class config current_link_speed "
        "current_link_width device driver irq local_cpulist local_cpus max_link_speed max_link_width "
        "modalias "
        "numa_node physfn resource revision sfnum sriov_numvfs sriov_totalvfs subsystem_device "
        "subsystem_vendor uevent vendor "
        // Of an interface.
        "active_slave addr_len address broadcast carrier carrier_changes carrier_down_count carrier_up_count "
        "dev_id dev_port flags ifindex iflink master mode mtu operstate phys_port_name pkey slaves speed "
        "type "
        // Of a character device.
        "abi_version dev ibdev port",
        ' ');
    if (file.type == Type::directory) {
        return file.name == "bonding";
    }
    return std::ranges::count(names, file.name) > 0 ||
           (file.type == Type::link && (file.name.starts_with("virtfn") || file.name.starts_with("lower_") ||
                                        file.name.starts_with("upper_")));
}

// Network controllers, the older class of InfiniBand, displays, accelerators and Data Direct.
bool is_adapter_or_gpu(const FileTree& sysfs, const std::string& function) {
    const std::uint64_t kind = sysfs.try_number(function + "/class").value_or(0) >> 8U;
    return kind >> 8U == 0x02 || kind == 0x0c06 || kind >> 8U == 0x03 || kind >> 8U == 0x12 ||
           pci::read_function(sysfs, function);
}

class Gatherer {
public:
    explicit Gatherer(const CaptureSource& source) : source_(source), sysfs_(*source.sysfs) {}

    Copy gather() {
        Copy shown = copy_tree(source_);
        if (CopiedFile sample = shown.extract(tree::verdict_file).mapped(); !sample.bytes.empty()) {
            sample.info.permissions = 0444;
            all_.emplace(capture::verdict_file, std::move(sample));
        }
        add_tree(std::move(shown));
        for (const std::string& function : pci::directories(sysfs_)) {
            if (is_adapter_or_gpu(sysfs_, function)) {
                choose(function);
            }
            if (pci::may_manage_switches(sysfs_, function)) {
                choose_product_data(function);
            }
        }
        for (const char* related : related_classes) {
            if (source_.has_interfaces) {
                choose_class(join_path("class", related));
            }
        }
        const auto is_withheld = [](const std::string& path, const FileInfo& file) {
            return is_root_only(file) && last_component(path) != "vpd";
        };
        add_sysfs(copy_files({source_.sysfs, is_worth_saving, source_.timeout, is_withheld}, chosen_));
        add_parents();
        return std::move(all_);
    }

private:
    void add_tree(Copy copy) {
        while (!copy.empty()) {
            auto file = copy.extract(copy.begin());
            const std::string path = file.key();
            if (file.mapped().info.type == Type::link) {
                const std::string target = target_in_capture(path, file.mapped().info.link_text);
                file.mapped() = a_link(in_tree(path), target);
                if (const auto parent = path_below(capture::sysfs_directory, target);
                    parent && last_component(path) == "device" && sysfs_.list(std::string(*parent))) {
                    choose(std::string(*parent));
                }
            } else if (parent_path(path) == tree::devices_directory) {
                link_device(std::string(last_component(path)));
            }
            file.key() = in_tree(path);
            all_.insert(std::move(file));
        }
    }

    [[nodiscard]] std::string target_in_capture(const std::string& path, const std::string& link_text) const {
        const auto target = link_text.starts_with('/') ? link_text : apply_link(parent_path(path), link_text);
        if (const auto inside = target ? path_below(source_.sysfs_place, *target) : std::nullopt) {
            return in_sys(*inside);
        }
        return target && !target->starts_with('/') ? in_tree(*target) : in_sys(nowhere_like(link_text));
    }

    // A device's own directory is in the tree already, and reading it again would ask the hardware twice.
    void link_device(const std::string& name) {
        const std::string entry = join_path(infiniband_class, name);
        const std::string directory = in_sys(sysfs_.follow(entry).value_or(entry));
        all_[in_sys(entry)] = a_link(in_sys(entry), directory);
        all_[directory] = a_link(directory, in_tree(join_path(tree::devices_directory, name)));
    }

    // With the PCI functions on the way to it.
    void choose(const std::string& directory) {
        chosen_.emplace(directory, a_directory);
        for (std::string_view path = directory; !path.empty(); path = parent_path(path)) {
            if (text::is_pci_address(last_component(path))) {
                const std::string entry = in_sys(join_path(pci_bus, last_component(path)));
                chosen_.emplace(path, a_directory);
                all_.emplace(entry, a_link(entry, in_sys(path)));
            }
        }
    }

    void choose_product_data(const std::string& function) {
        for (const FileInfo& file : sysfs_.try_list(function)) {
            if (file.name == "vpd" && file.type == Type::file) {
                chosen_.emplace(join_path(function, file.name), CopiedFile{file});
            }
        }
    }

    void choose_class(const std::string& directory) {
        for (const FileInfo& member : sysfs_.try_list(directory)) {
            const std::string path = join_path(directory, member.name);
            if (member.type != Type::file || is_worth_saving(path, member)) {
                chosen_.emplace(path, CopiedFile{member});
            }
            if (const auto target = member.type == Type::link ? sysfs_.follow(path) : std::nullopt) {
                choose(*target);
            }
        }
    }

    void add_sysfs(const Copy& copy) {
        for (auto [path, file] : copy) {
            if (file.info.type == Type::link) {
                const std::string target = sysfs_.follow(path).value_or(nowhere_like(file.info.link_text));
                file = a_link(in_sys(path), in_sys(target));
                if (last_component(path) == "driver") {
                    all_.emplace(in_sys(target), a_directory);
                }
            }
            keep_what_is_used(path, file);
            all_.emplace(in_sys(path), std::move(file));
        }
    }

    // Nothing may stand below a link, where unpacking it would follow the link.
    void add_parents() {
        all_.emplace(capture::sysfs_directory, a_directory);
        for (auto file = all_.begin(); file != all_.end();) {
            std::string parent(parent_path(file->first));
            std::vector<std::string> missing;
            for (; !parent.empty() && !all_.contains(parent); parent.resize(parent_path(parent).size())) {
                missing.push_back(parent);
            }
            if (!parent.empty() && all_.at(parent).info.type != Type::directory) {
                file = all_.erase(file);
                continue;
            }
            for (const std::string& directory : missing) {
                all_.emplace(directory, a_directory);
            }
            ++file;
        }
    }

    const CaptureSource& source_;
    const FileTree& sysfs_;
    Copy chosen_;  // of sysfs
    Copy all_;
};

}  // namespace

Copy capture_contents(const CaptureSource& source) {
    return Gatherer(source).gather();
}

}  // namespace rdmafs
