#include "fs/collect/sysfs.hpp"

namespace rdmafs::query {

SysfsDirectory::Answer SysfsDirectory::run(HostAccess& host) const {
    return host.in_directory_of(device, [&](const std::string& directory) {
        const std::string here = join_path(directory, path);
        const auto with_target = [&](const FileInfo& file) {
            const bool is_link = file.type == FileInfo::Type::link;
            return SysfsEntry{file, is_link ? host.sysfs().follow(join_path(here, file.name)) : std::nullopt};
        };
        const auto files = host.sysfs().list(here);
        return files ? Answer(list_of(*files, with_target)) : std::nullopt;
    });
}

}  // namespace rdmafs::query
