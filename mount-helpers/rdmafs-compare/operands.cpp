#include "mount-helpers/rdmafs-compare/operands.hpp"

#include <algorithm>
#include <array>
#include <filesystem>
#include <fstream>
#include <map>

#include "fs/host/saved/archive_walk.hpp"
#include "fs/host/saved/capture_format.hpp"
#include "fs/host/saved/saved_file.hpp"
#include "mount-helpers/common/program.hpp"
#include "netlink/lists.hpp"

namespace rdmafs::compare {
namespace {

namespace files = std::filesystem;

// A dead mount is there too, though nothing can be learnt of it.
bool is_there(const files::path& path) {
    std::error_code failure;
    return files::symlink_status(path, failure).type() != files::file_type::not_found;
}

// A path may hold an @, and so may a time.
Operand operand_of(const std::string& argument, const std::optional<std::string>& when) {
    for (std::size_t at = argument.size(); !is_there(argument) && at-- > 0;) {
        if (argument[at] == '@' && is_there(argument.substr(0, at))) {
            if (at + 1 == argument.size()) {
                throw UsageError(argument + " has no time after its @; give one, such as 02:10");
            }
            return {argument.substr(0, at), argument.substr(at + 1), true};
        }
    }
    return {argument, when};
}

std::string head_of(const files::path& path) {
    std::string head(512, '\0');
    std::ifstream file(path, std::ios::binary);
    head.resize(static_cast<std::size_t>(file.read(head.data(), std::ssize(head)).gcount()));
    return head;
}

// Empty if it is no folder, or is itself the tree of one node.
std::vector<std::string> sources_in(const files::path& folder) {
    constexpr std::array marks{capture::label_file, "daemon", "sys", "class", "infiniband", "ports"};
    if (std::ranges::any_of(marks, [&](const char* mark) { return is_there(folder / mark); })) {
        return {};
    }
    std::vector<std::string> sources;
    std::error_code failure;
    for (const files::directory_entry& entry : files::directory_iterator(folder, failure)) {
        const std::string name = entry.path().filename();
        if (name.starts_with('.') || is_desktop_litter(name) || name == "lost+found") {
            continue;
        }
        const bool is_file = entry.is_regular_file(failure);
        if (!is_file && files::is_directory(entry.path() / "ports", failure)) {
            return {};  // a copy of /sys/class/infiniband
        }
        if (!is_file || is_named_like_archive(name) || begins_like_archive(head_of(entry.path()))) {
            sources.push_back(entry.path());
        }
    }
    sort_by(sources);
    return sources;
}

std::string file_name_of(const Operand& operand) {
    return name_without_ending(operand.path.substr(0, operand.path.find_last_not_of('/') + 1));
}

}  // namespace

std::vector<Operand> operands_of(const std::vector<std::string>& arguments,
                                 const std::optional<std::string>& when) {
    std::vector<Operand> operands;
    for (const std::string& argument : arguments) {
        const Operand operand = operand_of(argument, when);
        std::vector<std::string> paths = sources_in(operand.path);
        if (paths.empty()) {
            paths.push_back(operand.path);
        }
        for (std::string& path : paths) {
            operands.push_back({std::move(path), operand.when, operand.has_own_time});
        }
    }
    return operands;
}

std::vector<std::string> names_of(const std::vector<Operand>& operands,
                                  const std::vector<std::string>& hosts) {
    std::vector<std::string> names(operands.size());
    const auto offer = [&](const auto& name_of) {
        const auto timed = [&](std::size_t at) {
            const std::string name = name_of(at);
            return name.empty() || !operands[at].has_own_time ? name : name + '@' + *operands[at].when;
        };
        std::map<std::string, std::size_t> uses;
        for (std::size_t at = 0; at < names.size(); ++at) {
            ++uses[names[at].empty() ? timed(at) : names[at]];
        }
        for (std::size_t at = 0; at < names.size(); ++at) {
            names[at] = names[at].empty() && uses[timed(at)] == 1 ? timed(at) : names[at];
        }
    };
    offer([&](std::size_t at) { return hosts[at]; });
    offer([&](std::size_t at) { return file_name_of(operands[at]); });
    for (std::size_t at = 0; at < names.size(); ++at) {
        names[at] = names[at].empty() ? operands[at].as_given() : names[at];
    }
    return names;
}

}  // namespace rdmafs::compare
