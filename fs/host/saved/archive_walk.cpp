#include "fs/host/saved/archive_walk.hpp"

#include <algorithm>
#include <array>

#include "formatters/parse.hpp"
#include "fs/host/saved/limits.hpp"
#include "fs/host/saved/saved_file.hpp"

namespace rdmafs {
namespace {

class ArchiveWalk {
public:
    ArchiveWalk(const Selection& selection, const ArchiveVisitor& visitor)
        : selection_(selection), visitor_(visitor) {}

    void visit_all(ArchiveReader& reader, const std::string& archive, unsigned nesting) {
        while (const auto member = reader.next()) {
            const std::string path = path_within(archive, member->path);
            if (path.empty() || std::ranges::any_of(text::split(path, '/'), is_desktop_litter)) {
                continue;
            }
            if (selection_.choose) {
                const Selection::Choice choice = selection_.choose(path);
                if (choice == Selection::Choice::stop && reader.skip_to_checksum()) {
                    return;
                }
                if (choice == Selection::Choice::take) {
                    visitor_.take(packed(reader, *member, archive, path));
                }
            } else if (member->info.type == FileInfo::Type::file && !member->same_as &&
                       nesting < limits::nested_archives && leads_to_selection(path) &&
                       (is_named_like_archive(path) || begins_like_archive(reader.peek()))) {
                visit_inner(reader, path, nesting + 1);
            } else if (is_selected(path)) {
                visitor_.take(packed(reader, *member, archive, path));
            }
        }
    }

private:
    using Kind = Packed::Kind;

    [[nodiscard]] bool is_selected(const std::string& path) const {
        return selection_.is_outline() || std::ranges::any_of(selection_.paths, [&](const std::string& top) {
                   return path_below(top, path).has_value();
               });
    }

    [[nodiscard]] bool leads_to_selection(const std::string& path) const {
        return selection_.is_outline() || std::ranges::any_of(selection_.paths, [&](const std::string& top) {
                   return path_below(path, top).has_value();
               });
    }

    // What is damaged matters only if it holds the evidence, and then the second pass fails.
    void visit_inner(ArchiveReader& outer, const std::string& path, unsigned nesting) {
        try {
            const auto inner = ArchiveReader::inside(outer);
            visitor_.take({.kind = Kind::archive, .path = path});
            visit_all(*inner, path, nesting);
        } catch (const Error& error) {
            if (!selection_.is_outline() || error.code() == EFBIG) {
                throw;
            }
            // Most of the rest are compressed logs.
            if (is_named_like_archive(path) || error.code() != EBADMSG) {
                visitor_.warn(path + " cannot be unpacked: " + error.what());
            }
        }
    }

    [[nodiscard]] Packed packed(ArchiveReader& reader, const ArchiveReader::Member& member,
                                const std::string& archive, const std::string& path) const {
        const mode_t permissions = member.info.permissions;
        if (member.same_as && member.size == 0) {
            return {Kind::hard_link, permissions, path, path_within(archive, *member.same_as)};
        }
        if (member.info.type != FileInfo::Type::file) {
            return {member.info.type == FileInfo::Type::link ? Kind::link : Kind::directory, permissions,
                    path, member.info.link_text};
        }
        if (selection_.is_outline()) {
            return {Kind::file, permissions, path};
        }
        const limits::Limit& limit = selection_.are_values ? limits::value : limits::file;
        std::string bytes;
        std::uint64_t size = member.size;
        bytes.reserve(size <= limit.most ? size : 0);
        for (std::string_view more; size <= limit.most && !(more = reader.read()).empty();) {
            size = std::max<std::uint64_t>(size, (bytes += more).size());
        }
        if (selection_.are_values && size > limit.most) {
            return {Kind::oversized_file, permissions, path};
        }
        limit.check(size);
        strip_padding(bytes);
        return {Kind::file, permissions, path, std::move(bytes)};
    }

    const Selection& selection_;
    const ArchiveVisitor& visitor_;
};

}  // namespace

void walk_archive(const PackedBytes& bytes, const Selection& selection, const ArchiveVisitor& visitor) {
    ArchiveReader reader(bytes);
    ArchiveWalk(selection, visitor).visit_all(reader, "", 0);
}

bool is_named_like_archive(std::string_view name) {
    constexpr auto endings = std::to_array<std::string_view>(
        {".tar", ".tgz", ".txz", ".tbz", ".tbz2", ".tzst", ".zip", ".7z", ".cpio"});
    constexpr auto compressions = std::to_array<std::string_view>({".gz", ".xz", ".bz2", ".zst"});
    const std::string lower = text::lower_case(last_component(name));
    const auto ends_in = [&](std::string_view ending) { return lower.ends_with(ending); };
    // A browser saves a second node.tar.gz as "node.tar (1).gz".
    return std::ranges::any_of(endings, ends_in) ||
           (lower.find(".tar") != std::string::npos && std::ranges::any_of(compressions, ends_in));
}

std::string name_without_ending(std::string_view path) {
    const std::string name(last_component(path));
    return is_named_like_archive(name) ? name.substr(0, std::min(name.rfind(".tar"), name.rfind('.'))) : name;
}

std::string path_within(const std::string& archive, std::string_view name) {
    std::string path = archive;
    auto depth = static_cast<std::uint64_t>(std::ranges::count(path, '/') + (path.empty() ? 0 : 1));
    for (const std::string_view step : text::split(name, '/')) {
        if (step == "..") {
            throw Error(EPERM, "the name " + std::string(name.substr(0, limits::name.most)) +
                                   " would lead out of it");
        }
        if (is_nameable(step)) {
            limits::depth.check(++depth);
            limits::name.check(step.size());
            path.append(path.empty() ? "" : "/").append(step);
        }
    }
    return path;
}

}  // namespace rdmafs
