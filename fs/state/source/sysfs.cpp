#include "fs/state/source/sysfs.hpp"

#include <algorithm>

#include "formatters/parse.hpp"
#include "fs/state/source/sysfs_query.hpp"

namespace rdmafs::source {
namespace {

bool is_counter(std::string_view path) {
    return last_component(parent_path(path)).find("counters") != std::string_view::npos;
}

// Some errnos are how sysfs says "no value": an empty GID slot, a port without a cable, a device
// without power management. They are answers, to be neither logged nor backed off from.
bool is_an_answer(const Error& error, std::string_view path) {
    const int code = error.code();
    return code == ENOENT || code == EACCES || code == EISDIR || code == ENOTDIR ||
           path.starts_with("power/") ||
           (!is_counter(path) && (code == EINVAL || code == ENODATA || code == EOPNOTSUPP));
}

const Contents& contents(View& view, const Device* device, const std::string& path) {
    return ask_sysfs(
        view, {device, path, is_counter(path) ? Lane::counters : Lane::attributes},
        [path](Probe& probe, const std::string& directory) { return read_contents(probe, directory, path); });
}

}  // namespace

std::vector<FileInfo> files_in(Probe& probe, const std::string& directory) {
    return probe.environment.host.sysfs->list(directory).value_or(std::vector<FileInfo>());
}

Contents read_contents(Probe& probe, const std::string& directory, const std::string& path) {
    try {
        return {probe.read_sysfs(join_path(directory, path))};
    } catch (const Error& error) {
        const Error brief(error.code(), std::generic_category().message(error.code()));
        if (!is_an_answer(error, path)) {
            throw Error(brief);
        }
        return {.refusal = brief};
    }
}

const SysfsDirectory* sysfs_directory(View& view, const Device* device, const std::string& path) {
    const auto& listing =
        ask_sysfs(view, {device, path + "/", Lane::names, Keep::structure},
                  [path](Probe& probe, const std::string& directory) {
                      const FileTree& sysfs = *probe.environment.host.sysfs;
                      const std::string here = join_path(directory, path);
                      std::optional<SysfsDirectory> entries;
                      if (const auto files = sysfs.list(here)) {
                          entries.emplace().reserve(files->size());
                          for (const FileInfo& file : *files) {
                              entries->push_back({file, file.type == FileInfo::Type::link
                                                            ? sysfs.follow(join_path(here, file.name))
                                                            : std::nullopt});
                          }
                      }
                      return entries;
                  });
    return listing ? &*listing : nullptr;
}

const SysfsEntry* sysfs_entry(View& view, const Device* device, const std::string& path) {
    const SysfsDirectory* siblings = sysfs_directory(view, device, std::string(parent_path(path)));
    if (siblings == nullptr) {
        return nullptr;
    }
    const std::string_view name = last_component(path);
    const auto found = std::partition_point(siblings->begin(), siblings->end(),
                                            [&](const SysfsEntry& entry) { return entry.name < name; });
    return found != siblings->end() && found->name == name ? &*found : nullptr;
}

const std::string& sysfs_file(View& view, const Device* device, const std::string& path) {
    const Contents& file = contents(view, device, path);
    if (file.refusal) {
        throw Error(*file.refusal);
    }
    return file.bytes;
}

std::optional<std::string> sysfs_value(View& view, const Device& device, const std::string& path) {
    const std::string_view value = text::trimmed(contents(view, &device, path).bytes);
    return value.empty() ? std::nullopt : std::optional<std::string>(value);
}

std::string port_path(PortNumber port, std::string_view name) {
    return join_path("ports/" + std::to_string(raw(port)), name);
}

std::vector<PortNumber> ports(View& view, const Device& device) {
    if (device.ports) {
        return *device.ports;
    }
    std::vector<PortNumber> numbers;
    if (const SysfsDirectory* saved = sysfs_directory(view, &device, "ports")) {
        for (const SysfsEntry& entry : *saved) {
            const auto number = static_cast<std::uint32_t>(text::parse_number(entry.name).value_or(0));
            if (entry.type != FileInfo::Type::file && std::to_string(number) == entry.name) {
                numbers.push_back(PortNumber{number});
            }
        }
    }
    std::sort(numbers.begin(), numbers.end());
    return numbers;
}

}  // namespace rdmafs::source
