#include "fs/host/saved/saved_interfaces.hpp"

#include <algorithm>
#include <map>

namespace rdmafs {

std::vector<Interface> saved_interfaces(const FileTree& sysfs, const std::string& class_directory) {
    std::map<std::string, std::string> directories;
    const auto add_all_in = [&](const std::string& directory) {
        for (const FileInfo& file : sysfs.try_list(directory)) {
            directories.emplace(file.name, join_path(directory, file.name));
        }
    };
    for (const FileInfo& device : sysfs.try_list(class_directory)) {
        add_all_in(join_path(class_directory, device.name) + "/device/net");
    }
    add_all_in("class/net");

    std::vector<Interface> interfaces;
    interfaces.reserve(directories.size());
    for (const auto& [name, directory] : directories) {
        interfaces.push_back({.index = InterfaceIndex{static_cast<std::uint32_t>(interfaces.size()) + 1},
                              .name = name,
                              .port_name = sysfs.try_word(directory + "/phys_port_name")});
    }
    // An upper interface has a link called lower_NAME for each that it is on.
    for (Interface& upper : interfaces) {
        const std::string& directory = directories.at(upper.name);
        const bool is_bond = !sysfs.try_list(directory + "/bonding").empty();
        for (const FileInfo& file : sysfs.try_list(directory)) {
            constexpr std::string_view prefix = "lower_";
            const auto lower =
                file.name.starts_with(prefix)
                    ? std::ranges::find(interfaces, file.name.substr(prefix.size()), &Interface::name)
                    : interfaces.end();
            if (lower != interfaces.end()) {
                (is_bond ? lower->bond : upper.parent) = is_bond ? upper.index : lower->index;
            }
        }
    }
    return interfaces;
}

}  // namespace rdmafs
