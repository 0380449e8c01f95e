#include "fs/host/pci_tree.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <limits>
#include <span>

#include "formatters/parse.hpp"
#include "fs/host/host.hpp"
#include "netlink/posix/error.hpp"

namespace rdmafs::pci {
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

// The kernel makes these directories for a function's devices, whichever namespace those are in.
bool has_directory(const FileTree& sysfs, const std::string& path) {
    try {
        return sysfs.list(path).has_value();
    } catch (const Error&) {
        return true;
    }
}

std::optional<PciFunction::Kind> kind_of(const FileTree& sysfs, const std::string& function) {
    // A class without its programming interface.
    enum Class : std::uint64_t {
        ethernet = 0x0200,
        infiniband = 0x0207,
        other_fabric = 0x0208,
        old_infiniband = 0x0c06,
        vga = 0x0300,
        gpu = 0x0302,
        display = 0x0380,
        dma = 0x0801,
        accelerator = 0x1200
    };
    constexpr std::array data_direct{Model{mellanox, 0x2100}};
    using Kind = PciFunction::Kind;
    switch (sysfs.try_number(function + "/class").value_or(0) >> 8U) {
        case infiniband:
        case old_infiniband: return Kind::infiniband;
        case ethernet:
        case other_fabric: return Kind::ethernet;
        case gpu:
        case accelerator: return Kind::gpu;
        case vga:
        case display: return is_among(consoles, sysfs, function) ? std::nullopt : std::optional(Kind::gpu);
        case dma:
            return is_among(data_direct, sysfs, function) ? std::optional(Kind::data_direct) : std::nullopt;
        default: return std::nullopt;
    }
}

// A keyword of the read-only part: two letters, a length, and that many bytes.
std::optional<std::string> keyword_in(std::string_view data, std::string_view wanted) {
    constexpr char read_only_part = '\x90';
    constexpr std::size_t header = 3;
    const auto byte = [&](std::size_t at) { return std::size_t{static_cast<unsigned char>(data[at])}; };
    while (data.size() >= header && data.front() != read_only_part) {
        data.remove_prefix(std::min(header + byte(1) + 256 * byte(2), data.size()));
    }
    for (data.remove_prefix(std::min(header, data.size())); data.size() >= header;
         data.remove_prefix(std::min(header + byte(2), data.size()))) {
        if (data.starts_with(wanted)) {
            return std::string(text::trimmed(data.substr(header, byte(2))));
        }
    }
    return std::nullopt;
}

}  // namespace

std::vector<std::string> directories(const FileTree& sysfs) {
    std::vector<std::string> found;
    for (const FileInfo& link : sysfs.try_list(pci_bus)) {
        if (const auto directory = sysfs.follow(join_path(pci_bus, link.name))) {
            found.push_back(*directory);
        }
    }
    if (found.empty()) {
        find_functions(sysfs, "devices", 0, found);
    }
    return found;
}

std::optional<PciFunction> read_function(const FileTree& sysfs, const std::string& directory,
                                         bool had_device) {
    auto kind = kind_of(sysfs, directory);
    kind = !kind && had_device ? PciFunction::Kind::other : kind;
    if (!kind || has_link(sysfs, directory + "/physfn")) {
        return std::nullopt;
    }
    const auto number = [&](const char* file) { return sysfs.try_number(join_path(directory, file)); };
    PciFunction function{
        *kind, PciPlace::of(directory), {number("vendor"), number("device")}, number("numa_node")};
    // A GPU on the root bus is built into the processor, or is in a virtual machine that hides its place.
    if (function.place.addresses.size() < (kind == PciFunction::Kind::gpu ? 2U : 1U)) {
        return std::nullopt;
    }
    if (function.is_adapter() || had_device) {
        function.model.subsystem_vendor = number("subsystem_vendor");
        function.model.subsystem_device = number("subsystem_device");
        if (const std::string link = directory + "/driver"; has_link(sysfs, link)) {
            function.driver = last_component(sysfs.follow(link).value_or(link));
        }
        function.has_device = has_directory(sysfs, directory + "/infiniband");
        function.has_interface = has_directory(sysfs, directory + "/net");
    }
    return function;
}

// Links and the insides of switches alternate, so every second function is the lower end of a link.
WayToRoot read_way_to_root(const FileTree& sysfs, const std::string& directory) {
    WayToRoot way{{.own_best = link_of(sysfs, directory, "max")},
                  sysfs.try_word(directory + "/local_cpulist")};
    std::size_t depth = PciPlace::of(directory).addresses.size();
    way.is_hidden = depth < 2;
    PciePath path = way.path;
    double built_for = std::numeric_limits<double>::infinity();
    bool all_known = true;
    for (std::string lower = directory; depth >= 2; depth -= 2) {
        const std::string upper(parent_path(lower));
        way.is_hidden |= is_among(emulated_bridges, sysfs, upper);
        const auto link = least_of_ends(sysfs, lower, "current");
        all_known &= link.has_value();
        if (link) {
            built_for =
                std::min(built_for, least_of_ends(sysfs, lower, "max").value_or(*link).gigabits_per_second());
        }
        if (link && (!path.slowest || link->gigabits_per_second() < path.slowest->gigabits_per_second())) {
            path.slowest = link;
            path.below_slowest = last_component(lower);
        }
        lower = parent_path(upper);
    }
    if (all_known && !way.is_hidden) {
        way.path = path;
        way.path.is_degraded = path.slowest->gigabits_per_second() < built_for;
    }
    return way;
}

bool may_manage_switches(const FileTree& sysfs, const std::string& function) {
    constexpr std::uint64_t infiniband = 0x020700;
    return sysfs.try_number(function + "/class") == infiniband &&
           sysfs.try_number(function + "/vendor") == mellanox;
}

std::optional<ProductData> read_product_data(const FileTree& sysfs, const std::string& directory) {
    const std::string data = sysfs.try_read(directory + "/vpd").value_or("");
    return data.empty()
               ? std::nullopt
               : std::optional(ProductData{data.find("SW_MNG") != std::string::npos, keyword_in(data, "SN")});
}

}  // namespace rdmafs::pci
