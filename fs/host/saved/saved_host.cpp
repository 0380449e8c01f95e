#include "fs/host/saved/saved_host.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/resource.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <set>

#include "formatters/parse.hpp"
#include "fs/host/memory_tree.hpp"
#include "fs/host/pci_tree.hpp"
#include "fs/host/saved/capture_format.hpp"
#include "fs/host/saved/choice.hpp"
#include "fs/host/saved/device_sizes.hpp"
#include "fs/host/saved/limits.hpp"
#include "fs/host/saved/recording.hpp"
#include "fs/host/saved/saved_interfaces.hpp"
#include "fs/host/saved/saved_tree.hpp"
#include "fs/host/saved/unprivileged_archive.hpp"
#include "netlink/posix/at_exit.hpp"

namespace rdmafs {
namespace {

// An archive also decides what the decompressors allocate, which no count of ours can see. The process
// that parses it inherits this cap. Returns the limit that it replaces.
rlimit cap_memory() {
    std::array<std::uint64_t, 6> pages{};  // the last are those of data
    std::ifstream figures("/proc/self/statm");
    for (std::uint64_t& figure : pages) {
        figures >> figure;
    }
    rlimit before{};
    checked(getrlimit(RLIMIT_DATA, &before), "reading the limit on memory");
    const rlim_t cap = pages.back() * static_cast<rlim_t>(getpagesize()) + limits::memory.most;
    const rlimit capped{std::min(before.rlim_cur, cap), before.rlim_max};
    checked(setrlimit(RLIMIT_DATA, &capped), "limiting memory");
    return before;
}

// A node whose only adapter has failed is worth a verdict.
bool has_adapter(const FileTree& sysfs) {
    return std::ranges::any_of(pci::directories(sysfs), [&](const std::string& directory) {
        const auto function = pci::read_function(sysfs, directory);
        return function && function->is_adapter() &&
               (function->kind == PciFunction::Kind::infiniband || !function->has_interface ||
                function->model.vendor == mellanox);
    });
}

Host host_without_netlink(std::string description) {
    return {.has_controls = false,
            .replaces_sysfs = true,
            .description = std::move(description),
            .saved_devices = [] { return std::vector<std::string>(); },
            .interfaces = [] { return std::vector<Interface>(); },
            .ethernet = [](const std::string&, const std::function<void()>&) { return EthernetState(); },
            .sysfs = std::make_shared<MemoryTree>(),
            .proc = std::make_shared<MemoryTree>(),
            .cgroups = std::make_shared<MemoryTree>()};
}

std::string description_of(const capture::Label& label) {
    if (label.packed) {
        return fmt::format("saved: a capture of a saved tree{}; {}",
                           label.has_owners ? "" : ", without owners",
                           Origin{label.host, label.kernel, label.time}.text());
    }
    const std::string origin = fmt::format("{} (Linux {}) at {}{}", label.host, label.kernel, label.time,
                                           label.has_owners ? "" : ", without owners");
    return label.source == "kernel" ? "saved: a capture of " + origin
                                    : fmt::format("saved: a capture made on {}, of {}", origin, label.source);
}

Host recorded_host(const Chosen& chosen, const std::string& given, Audience audience) {
    const auto files = std::make_shared<SavedTree>(chosen.root, chosen.root_path, limits::file, audience);
    const SavedTree values(chosen.root, chosen.root_path, limits::value);
    if (chosen.evidence.shape == Evidence::Shape::copy_of_mount) {
        Host host = host_without_netlink(
            fmt::format("saved: a copy of a mount in {}, which names no host or time; its source was {}",
                        given, values.try_word("daemon/source").value_or("-")));
        host.recording = std::make_shared<Recording>(files, "", sysfs_copy_directory);
        return host;
    }
    const capture::Label label = capture::Label::parse(values.read(capture::label_file));
    if (!descend(chosen.root, capture::end_file) || !files->list(capture::tree_directory)) {
        throw Error(EBADMSG, "the capture is not whole");
    }
    Host host = host_without_netlink(description_of(label));
    host.recording = std::make_shared<Recording>(files, capture::tree_directory, capture::sysfs_directory);
    host.label = label.text();
    host.capture = files;
    host.can_be_judged_anew = descend(chosen.root, capture::verdict_file) != nullptr;
    return host;
}

// A device's folder that was packed from inside has only the archive's name.
std::string device_named_by(const std::string& given) {
    const std::string name = name_without_ending(given);
    constexpr std::size_t longest = 63;
    return is_nameable(name) ? name.substr(0, longest) : "device";
}

// What was saved without a class directory is given one.
void complete(Chosen& chosen, const std::string& given) {
    Evidence& evidence = chosen.evidence;
    if (evidence.shape == Evidence::Shape::one_device) {
        const std::string name = device_named_by(join_path(given, evidence.root));
        evidence.devices = {{name, ""}};
        chosen.root = overlay(nullptr, {{name, overlay(chosen.root, {})}});
    } else if (evidence.shape == Evidence::Shape::pci_hierarchy) {
        chosen.root = overlay(nullptr, {{"devices", overlay(chosen.root, {})}});
    }
    if (evidence.shape == Evidence::Shape::pci_hierarchy ||
        evidence.shape == Evidence::Shape::sysfs_devices) {
        std::map<std::string, SavedFile::Ptr> links;
        for (const auto& [name, directory] : evidence.devices) {
            links.emplace(name, saved_link("../../" + directory));
        }
        const auto classes =
            overlay(descend(chosen.root, "class"), {{"infiniband", overlay(nullptr, links)}});
        chosen.root = overlay(chosen.root, {{"class", classes}});
    }
}

Host sysfs_host(Chosen chosen, const std::string& given, Audience audience) {
    complete(chosen, given);
    const Evidence& evidence = chosen.evidence;
    std::vector<std::string> names = list_of(evidence.devices, [](const auto& each) { return each.first; });
    Host host =
        host_without_netlink(fmt::format("saved: the sysfs tree saved in {}, not this machine{}", given,
                                         chosen.origin == Origin() ? "" : "; " + chosen.origin.text()));
    if (evidence.shape == Evidence::Shape::class_directory || evidence.shape == Evidence::Shape::one_device) {
        host.class_directory.clear();
    }
    host.sysfs = std::make_shared<SavedTree>(chosen.root, chosen.root_path, limits::value, audience);
    if (names.empty() && !has_adapter(*host.sysfs)) {
        throw no_devices("");
    }
    // A folder can change under the mount, as a host does.
    host.saved_devices = [sysfs = host.sysfs, place = host.class_directory,
                          first = std::set(names.begin(), names.end())] {
        std::vector<std::string> present;
        for (const FileInfo& file : sysfs->try_list(place)) {
            const std::string directory = join_path(place, file.name);
            const bool has_gone = file.type == FileInfo::Type::link && sysfs->try_list(directory).empty();
            if (first.contains(file.name)
                    ? !has_gone
                    : !place.empty() && !sysfs->try_list(directory + "/ports").empty()) {
                present.push_back(file.name);
            }
        }
        return present;
    };
    for (std::string& name : names) {
        name = join_path(host.class_directory, name);
    }
    host.warnings = check_sizes(*host.sysfs, names);
    host.interfaces = [sysfs = host.sysfs, place = host.class_directory] {
        return saved_interfaces(*sysfs, place);
    };
    for (const std::string& name : evidence.mere_links) {
        host.warnings.push_back(name + ": left out, because the bundle has only a link to it");
    }
    return host;
}

// Some archivers and file systems drop them, and bsdtar stops at the first in a mount.
bool has_lost_links(const FileTree& recording) {
    const std::string links = recording.try_read("links").value_or("");
    return std::ranges::count(links, '\n') > 1 &&
           (recording.try_list("devices").empty() ||
            std::ranges::count(recording.try_list(std::string(infiniband_class)), FileInfo::Type::link,
                               &FileInfo::type) == 0);
}

Host host_in(const Chosen& chosen, const std::string& given, Audience audience) {
    const bool is_recorded = chosen.evidence.is_recorded();
    Host host = is_recorded ? recorded_host(chosen, given, audience) : sysfs_host(chosen, given, audience);
    if (is_recorded && has_lost_links(*host.recording)) {
        host.warnings.emplace_back(
            "the devices or the links to them were lost in copying; the tables still read");
    }
    host.warnings.insert(host.warnings.end(), chosen.warnings.begin(), chosen.warnings.end());
    return host;
}

// The rest have theirs, or need none.
const char* cure_for(const Error& error) {
    switch (error.code()) {
        case EBADMSG:
            return "; it is cut, damaged, or no tar, zip, 7z or cpio, so fetch it again, or give it unpacked";
        case EFBIG: return "; that is beyond the limits, so give only the capture or the sysfs tree in it";
        case EPERM: return "; pack it again from the folder above";
        default: return "";
    }
}

}  // namespace

Host host_in_archive(const Archive& archive, const std::string& name, Audience audience) {
    return host_in(choose_in_archive(archive), name, audience);
}

Host saved_host(const std::string& path, Audience audience) {
    std::error_code failure;
    const std::string given = std::filesystem::canonical(path, failure);
    const std::string cause = failure ? " (" + failure.message() + ')' : "";
    const bool is_folder = std::filesystem::is_directory(given, failure);
    if (!is_folder && !std::filesystem::is_regular_file(given, failure)) {
        throw Error(ENOTDIR,
                    fmt::format("{} is not a directory or an archive{}; give a capture, or a copy of "
                                "/sys/class/infiniband",
                                path, cause));
    }
    try {
        try {
            const AtExit lift_cap([before = cap_memory()] { setrlimit(RLIMIT_DATA, &before); });
            if (is_folder) {
                return host_in(choose_in_folder(given), given, audience);
            }
            UniqueFd file(
                checked(open(given.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY), "opening it"));
            return host_in_archive(unprivileged_archive(std::move(file)), given, audience);
        } catch (const std::bad_alloc&) {
            throw Error(EFBIG, fmt::format("it has more than {}", limits::memory.in_words));
        }
    } catch (const Error& error) {
        throw Error(error.code(), fmt::format("cannot open {}: {}{}", path, error.what(), cure_for(error)));
    }
}

}  // namespace rdmafs
