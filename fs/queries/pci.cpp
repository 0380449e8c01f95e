#include "fs/queries/pci.hpp"

#include <algorithm>
#include <charconv>

#include "formatters/parse.hpp"

namespace rdmafs {
namespace {

struct Model {
    std::uint64_t vendor = 0;
    std::optional<std::uint64_t> device;  // absent for all of the vendor's
};

constexpr Model red_hat{0x1b36};
constexpr Model vmware{0x15ad};
constexpr Model microsoft{0x1414};

// The last three are real chips, which QEMU imitates.
constexpr auto emulated_bridges = std::to_array<Model>(
    {red_hat, vmware, microsoft, {0x1ae0}, {0x8086, 0x3420}, {0x104c, 0x8232}, {0x104c, 0x8233}});

// ASPEED, Matrox, Huawei, XGI, Silicon Motion, Inspur, two old ATI chips, and what hypervisors offer.
constexpr auto consoles = std::to_array<Model>({{0x1a03},
                                                {0x102b},
                                                {0x19e5},
                                                {0x18ca},
                                                {0x126f},
                                                {0x1bd4},
                                                {0x1002, 0x515e},
                                                {0x1002, 0x4752},
                                                red_hat,
                                                vmware,
                                                microsoft,
                                                {0x1234},
                                                {0x1013},
                                                {0x1af4},
                                                {0x1d0f}});

bool is_among(std::span<const Model> models, const FileTree& sysfs, const std::string& function) {
    const auto vendor = sysfs.try_number(function + "/vendor");
    return std::ranges::any_of(models, [&](const Model& model) {
        return vendor == model.vendor &&
               (!model.device || sysfs.try_number(function + "/device") == model.device);
    });
}

// `which` is "current" or "max". A virtual function says "Unknown", and a width of 0 or 255.
std::optional<PcieLink> link_of(const FileTree& sysfs, const std::string& function,
                                const std::string& which) {
    constexpr std::uint64_t widest = 32;
    constexpr double fastest = 1024;
    const std::string speed = sysfs.try_word(function + '/' + which + "_link_speed").value_or("");
    PcieLink link{.width = sysfs.try_number(function + '/' + which + "_link_width").value_or(0)};
    std::from_chars(speed.data(), speed.data() + speed.size(), link.gigatransfers);
    const bool known =
        link.gigatransfers > 0 && link.gigatransfers <= fastest && link.width > 0 && link.width <= widest;
    return known ? std::optional(link) : std::nullopt;
}

std::optional<PcieLink> least_of_ends(const FileTree& sysfs, const std::string& lower,
                                      const std::string& which) {
    const auto below = link_of(sysfs, lower, which);
    const auto above = link_of(sysfs, std::string(parent_path(lower)), which);
    if (!below || !above) {
        return below;
    }
    return PcieLink{std::min(below->gigatransfers, above->gigatransfers),
                    std::min(below->width, above->width)};
}

// A saved tree may lack bus/.
void find_functions(const FileTree& sysfs, const std::string& directory, int depth,
                    std::vector<std::string>& found) {
    constexpr int deepest = 32;
    for (const FileInfo& file : depth < deepest ? sysfs.try_list(directory) : std::vector<FileInfo>()) {
        const bool is_function = text::is_pci_address(file.name);
        if (file.type == FileInfo::Type::directory && (is_function || file.name.starts_with("pci"))) {
            if (is_function) {
                found.push_back(join_path(directory, file.name));
            }
            find_functions(sysfs, join_path(directory, file.name), depth + 1, found);
        }
    }
}

bool has_link(const FileTree& sysfs, const std::string& path) {
    return sysfs.follow(path) != path || !sysfs.try_list(path).empty();
}

}  // namespace

std::vector<std::string> pci_functions(const FileTree& sysfs) {
    std::vector<std::string> directories;
    for (const FileInfo& link : sysfs.try_list(pci_bus)) {
        if (const auto directory = sysfs.follow(join_path(pci_bus, link.name))) {
            directories.push_back(*directory);
        }
    }
    if (directories.empty()) {
        find_functions(sysfs, "devices", 0, directories);
    }
    return directories;
}

PciPlace PciPlace::of(std::string_view directory) {
    PciPlace place;
    for (; text::is_pci_address(last_component(directory)); directory = parent_path(directory)) {
        place.addresses.emplace(place.addresses.begin(), last_component(directory));
    }
    place.host_bridge = directory;
    return place;
}

namespace query {

// Links and the insides of switches alternate, so every second function is the lower end of a link.
PathToRoot::Answer PathToRoot::run(HostAccess& host) const {
    const FileTree& sysfs = host.sysfs();
    Answer answer{{.own_best = link_of(sysfs, function_directory, "max")},
                  sysfs.try_word(function_directory + "/local_cpulist")};
    std::size_t depth = PciPlace::of(function_directory).addresses.size();
    answer.is_hidden = depth < 2;
    PciePath path = answer.path;
    bool all_known = true;
    for (std::string lower = function_directory; depth >= 2; depth -= 2) {
        host.progress().note();
        const std::string upper(parent_path(lower));
        answer.is_hidden |= is_among(emulated_bridges, sysfs, upper);
        const auto link = least_of_ends(sysfs, lower, "current");
        all_known &= link.has_value();
        if (link && (!path.slowest || link->gigabits_per_second() < path.slowest->gigabits_per_second())) {
            path.slowest = link;
            path.below_slowest = last_component(lower);
            path.is_degraded = link->gigabits_per_second() <
                               least_of_ends(sysfs, lower, "max").value_or(*link).gigabits_per_second();
        }
        lower = parent_path(upper);
    }
    if (all_known && !answer.is_hidden) {
        answer.path = path;
    }
    return answer;
}

PciFunctions::Answer PciFunctions::run(HostAccess& host) {
    // A class without its programming interface.
    enum Class : std::uint64_t {
        infiniband = 0x0207,
        old_infiniband = 0x0c06,
        vga = 0x0300,
        gpu = 0x0302,
        display = 0x0380,
        accelerator = 0x1200
    };
    const FileTree& sysfs = host.sysfs();
    Answer answer;
    for (const std::string& function : pci_functions(sysfs)) {
        host.progress().note();
        const std::uint64_t kind = sysfs.try_number(function + "/class").value_or(0) >> 8U;
        const bool is_adapter = kind == infiniband || kind == old_infiniband;
        const bool shows_pictures = kind == vga || kind == display;
        if ((!is_adapter && !shows_pictures && kind != gpu && kind != accelerator) ||
            has_link(sysfs, function + "/physfn")) {
            continue;
        }
        PciPlace place = PciPlace::of(function);
        if (is_adapter && !has_link(sysfs, function + "/driver") && !sysfs.list(function + "/infiniband")) {
            answer.driverless.emplace_back(last_component(function));
        } else if (!is_adapter && place.addresses.size() > 1 &&
                   !(shows_pictures && is_among(consoles, sysfs, function))) {
            answer.gpus.push_back({std::move(place), sysfs.try_number(function + "/numa_node")});
        }
    }
    return answer;
}

}  // namespace query
}  // namespace rdmafs
