#include <algorithm>

#include "formatters/parse.hpp"
#include "fs/collect/recording.hpp"
#include "fs/tree/layout.hpp"
#include "fs/tree/paths.hpp"

// The tree of a host that has a recording: the files that were recorded, whichever release showed them.
namespace rdmafs::tree {
namespace {

template <class Query>
const auto& replayed(Request& request, const Query& query) {
    const auto& outcome = request.ask(query);
    if (const Error* error = std::get_if<Error>(&outcome)) {
        throw Error(*error);
    }
    return std::get<0>(outcome);
}

Text recorded_text(Request& request, const Location& location) {
    return replayed(request, query::RecordedFile{location.path});
}

std::span<const FileInfo> recorded_files(Request& request, const std::string& path,
                                         std::optional<std::string_view> only) {
    const std::vector<FileInfo>& files = replayed(request, query::RecordedDirectory{path});
    if (!only) {
        return files;
    }
    const auto [first, last] = std::ranges::equal_range(files, *only, std::less<>(), &FileInfo::name);
    return {first, last};
}

std::string recorded_target(Request& request, const Location& location) {
    const auto links =
        recorded_files(request, std::string(parent_path(location.path)), last_component(location.path));
    if (links.empty()) {
        throw Error(ENOENT, "the link has gone");
    }
    return links.front().link_text;
}

Text new_verdict(Request& request, const Location& location) {
    const Text& all = request.ask(query::NewVerdict{});
    const auto* which = std::ranges::find(files_of_verdict, location.path);
    return which == files_of_verdict.end()
               ? all
               : shared(std::string(
                     text::split(*all, '\0').at(static_cast<std::size_t>(which - files_of_verdict.begin()))));
}

// Programs such as diff go by the size. If there is none, reading tells why.
std::uint64_t size_of_new_verdict(Request& request, const Location& location) try {
    return new_verdict(request, location)->size();
} catch (const Error&) {
    return 0;
}

bool can_be_judged(Request& request, const Location& /*location*/) {
    return request.context.host.can_be_judged_anew;
}

// Programs written for sysfs expect its errors from read(), and not from open().
bool stands_for_sysfs(const Location& directory) {
    return directory.device ? last_component(directory.path) != "resources"
                            : path_below(sysfs_copy_directory, directory.path).has_value();
}

void add_recorded(Request& request, const Location& here, Listing& listing) {
    static const Declaration subdirectory{
        .kind = Kind::directory, .layout = {add_recorded}, .can_be_unplugged = false};
    static const Declaration device{.kind = Kind::directory,
                                    .layout = {add_recorded, board_id_for_exporters()},
                                    .can_be_unplugged = false};
    static const Declaration small_file{Kind::value, recorded_text};
    static const Declaration large_file = table(recorded_text);
    static const Declaration history = directory({add_recorded, periods()});
    static const Declaration judged = table(new_verdict);
    static const Declaration symlink = link(recorded_target);

    for (const FileInfo& file : recorded_files(request, here.path, listing.looked_up())) {
        if (!listing.wants(file.name) || (here.path.empty() && file.name == sysfs_copy_directory)) {
            continue;
        }
        Node& node = listing.add(file.name, stands_for_sysfs(here) ? small_file : large_file, here,
                                 Lifetime::structural);
        if (file.type == FileInfo::Type::file) {
            node.permissions = file.permissions & read_bits;
            if (can_be_judged(request, here) &&
                std::ranges::count(files_of_verdict, node.location.path) > 0) {
                node.declaration = &judged;
                node.size = size_of_new_verdict(request, node.location);
            } else {
                node.size = file.size;
            }
            continue;
        }
        node.declaration = file.type == FileInfo::Type::link              ? &symlink
                           : node.location.path == history_directory_name ? &history
                                                                          : &subdirectory;
        node.permissions = file.permissions;
        if (here.path == devices_directory && file.type == FileInfo::Type::directory) {
            const FileInfo* first = recorded_files(request, here.path, std::nullopt).data();
            node.declaration = &device;
            node.location.device = DeviceIndex{static_cast<std::uint32_t>(&file - first)};
        }
    }
}

}  // namespace

Declaration replayed_root() {
    return directory({
        // A copy of a mount may lack this directory.
        named("daemon", directory({source_file(), dispensable(add_recorded), version_file()})),
        hidden(sysfs_copy_directory, directory({add_recorded})),
        hidden(label_file, value([](Request& request, const Location&) {
                   return request.context.host.label.value_or("");
               }),
               [](Request& request, const Location&) { return request.context.host.label.has_value(); }),
        hidden(verdict_file, table(new_verdict), can_be_judged),
        hidden(run_class_directory, directory({})),
        hidden(run_saved_directory, directory({})),
        add_recorded,
    });
}

}  // namespace rdmafs::tree
