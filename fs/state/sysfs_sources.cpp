#include "fs/state/sysfs_sources.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <limits>

#include "formatters/names.hpp"
#include "formatters/parse.hpp"

namespace rdmafs::source {
namespace {

// Asks a question that `query` answers from the device's directory.
template <class Query>
const auto& ask_sysfs(View& view, const Question& question, Query query) {
    return view.ask(question, [device = question.device, query = std::move(query)](Probe& probe) {
        if (device == nullptr) {
            return query(probe, "");
        }
        std::invoke_result_t<Query, Probe&, std::string> value;
        probe.in_directory_of(*device,
                              [&](const std::string& directory) { value = query(probe, directory); });
        return value;
    });
}

std::vector<FileInfo> files_in(Probe& probe, const std::string& directory) {
    return probe.environment.host.sysfs->list(directory).value_or(std::vector<FileInfo>());
}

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

struct Contents {
    std::string bytes;
    std::optional<Error> refusal;
};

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

const Contents& contents(View& view, const Device* device, const std::string& path) {
    return ask_sysfs(
        view, {device, path, is_counter(path) ? Lane::counters : Lane::attributes},
        [path](Probe& probe, const std::string& directory) { return read_contents(probe, directory, path); });
}

std::optional<std::string> read_word(Probe& probe, const std::string& directory, const std::string& path) {
    const Contents read = read_contents(probe, directory, path);
    const std::string_view word = text::trimmed(read.bytes);
    return word.empty() ? std::nullopt : std::optional<std::string>(word);
}

// Counters that one kind of hardware query reads. Each failure may be a line in the kernel's log, so a
// group that has only failed is not asked for the rest.
struct CounterGroup {
    static constexpr int failures_to_give_up = 2;

    int failures = 0;
    bool any_read = false;
};

template <class Wanted>
Timed<Readings> read_counters(Probe& probe, const std::vector<std::string>& directories,
                              Reading::Source source, const Wanted& wanted) {
    Readings readings;
    CounterGroup traffic;
    CounterGroup others;
    std::optional<Error> failure;
    for (const std::string& directory : directories) {
        for (const FileInfo& file : files_in(probe, directory)) {
            if (file.type == FileInfo::Type::directory || !wanted(file.name) ||
                text::find_reading(readings, file.name)) {
                continue;
            }
            Reading& reading = readings.emplace_back(Reading{file.name, std::nullopt, source, true});
            CounterGroup& group =
                source == Reading::Source::pma && text::is_pma_traffic(file.name) ? traffic : others;
            try {
                if (group.any_read || group.failures < CounterGroup::failures_to_give_up) {
                    reading.value =
                        text::parse_number(read_contents(probe, "", join_path(directory, file.name)).bytes);
                    reading.failed = false;
                    group.any_read = true;
                }
            } catch (const Error& error) {
                ++group.failures;
                failure = failure.value_or(Error(error.code(), file.name + ": " + error.what()));
            }
        }
    }
    if (failure && !traffic.any_read && !others.any_read) {
        throw Error(*failure);
    }
    probe.setback = failure;
    return {std::move(readings), probe.environment.now()};
}

std::optional<std::string> last_pci_address(std::string_view path) {
    const auto parts = text::split(path, '/');
    const auto found = std::find_if(parts.rbegin(), parts.rend(), text::is_pci_address);
    return found == parts.rend() ? std::nullopt : std::optional<std::string>(*found);
}

Placement read_placement(Probe& probe, const std::string& directory) {
    const FileTree& sysfs = *probe.environment.host.sysfs;
    Placement placement{last_pci_address(directory)};
    // A saved tree may have kept only the link, or only a copy of what it led to.
    for (const FileInfo& file : files_in(probe, directory)) {
        if (file.name == "device" && !placement.pci_address) {
            placement.pci_address = last_pci_address(file.link_text);
        }
    }
    const auto parent = sysfs.follow(directory + "/device");
    if (!parent) {
        return placement;
    }
    const std::string uevent = placement.pci_address ? "" : sysfs.try_read(*parent + "/uevent").value_or("");
    for (const std::string_view line : text::split(uevent, '\n')) {
        if (constexpr std::string_view key = "PCI_SLOT_NAME="; line.starts_with(key)) {
            placement.pci_address = text::trimmed(line.substr(key.size()));
        }
    }
    placement.numa_node = text::parse_number(sysfs.try_read(*parent + "/numa_node").value_or(""));
    for (const FileInfo& netdev : files_in(probe, *parent + "/net")) {
        const auto index = text::parse_number(
            sysfs.try_read(fmt::format("{}/net/{}/dev_port", *parent, netdev.name)).value_or("0"));
        placement.netdevs.emplace(PortNumber{static_cast<std::uint32_t>(index.value_or(0) + 1)}, netdev.name);
    }
    return placement;
}

}  // namespace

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

std::optional<std::string_view> sysfs_value(View& view, const Device& device, const std::string& path) {
    const std::string_view value = text::trimmed(contents(view, &device, path).bytes);
    return value.empty() ? std::nullopt : std::optional(value);
}

int sysfs_errno(View& view, const Device& device, const std::string& path) {
    const Question question{&device, "errno of " + std::string(parent_path(path)), Lane::counters,
                            Keep::long_term};
    return ask_sysfs(view, question, [path](Probe& probe, const std::string& directory) {
        try {
            read_contents(probe, directory, path);
            return EINVAL;
        } catch (const Error& error) {
            return error.code();
        }
    });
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

const Timed<Readings>& pma_counters(View& view, const Device& device, PortNumber port,
                                    PmaSelection selection) {
    const auto wanted = [selection](std::string_view name) {
        const auto traffic = text::pma_traffic_counters();
        return selection == PmaSelection::all ||
               (selection == PmaSelection::traffic ? std::count(traffic.begin(), traffic.end(), name) > 0
                                                   : name == "link_downed");
    };
    const std::string topic = fmt::format(
        "port {} {}", raw(port),
        text::nth_name({"counters", "traffic counters", "link_downed"}, static_cast<unsigned>(selection)));
    return ask_sysfs(
        view, {&device, topic, Lane::counters}, [port, wanted](Probe& probe, const std::string& directory) {
            const std::string counters = join_path(directory, port_path(port, "counters"));
            return read_counters(probe, {counters, counters + "_ext"}, Reading::Source::pma, wanted);
        });
}

const Timed<Readings>& sysfs_hw_counters(View& view, const Device& device, std::optional<PortNumber> port) {
    const std::string path = port ? port_path(*port, "hw_counters") : "hw_counters";
    return ask_sysfs(view, {&device, path + "/*", Lane::counters},
                     [path](Probe& probe, const std::string& directory) {
                         return read_counters(probe, {join_path(directory, path)}, Reading::Source::driver,
                                              [](std::string_view name) { return name != "lifespan"; });
                     });
}

const std::vector<GidEntry>& gids(View& view, const Device& device, PortNumber port) {
    return ask_sysfs(
        view, {&device, port_path(port, "gids/*"), Lane::attributes},
        [port](Probe& probe, const std::string& directory) {
            const std::string here = join_path(directory, port_path(port, ""));
            std::vector<GidEntry> entries;
            for (const FileInfo& file : files_in(probe, here + "/gids")) {
                const auto index = text::parse_number(file.name);
                const auto gid = index
                                     ? text::parse_gid(read_contents(probe, here, "gids/" + file.name).bytes)
                                     : std::nullopt;
                // InfiniBand drivers fill unused slots with the subnet's prefix alone.
                const bool unused =
                    gid && guid_in(*gid) == Guid{0} && (*gid == AddressBytes{} || (*gid)[0] == 0xfe);
                if (index && gid && !unused) {
                    entries.push_back({*index, *gid, read_word(probe, here, "gid_attrs/types/" + file.name),
                                       read_word(probe, here, "gid_attrs/ndevs/" + file.name)});
                }
            }
            std::sort(entries.begin(), entries.end(),
                      [](const GidEntry& left, const GidEntry& right) { return left.index < right.index; });
            return entries;
        });
}

const Placement& placement(View& view, const Device& device) {
    return ask_sysfs(view, {&device, "PCI address", Lane::names, Keep::structure}, read_placement);
}

}  // namespace rdmafs::source
