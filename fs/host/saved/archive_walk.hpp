#pragma once

#include "fs/host/saved/archive_reader.hpp"

// One pass over an archive and the archives inside it, each of which stands as a directory of its own name.
namespace rdmafs {

struct Selection {
    // With all that is below them. Without any, the pass is an outline: every name, and no contents.
    std::vector<std::string> paths;
    // Whether they are values of sysfs, of which one that is too large is marked and not kept.
    bool are_values = false;
    // In place of `paths`, for a reader that decides as the members come. After a stop, a compressed archive
    // is only run on to its checksum.
    enum class Choice : std::uint8_t { take, skip, stop };
    std::function<Choice(const std::string& path)> choose;

    [[nodiscard]] bool is_outline() const { return paths.empty() && !choose; }
};

struct Packed {
    enum class Kind : std::uint8_t { file, oversized_file, directory, archive, link, hard_link };

    Kind kind{};
    mode_t permissions = 0;
    std::string path;
    std::string bytes;  // a file's contents, a link's text, or the path that a hard link shares
};

struct ArchiveVisitor {
    std::function<void(Packed)> take;
    std::function<void(std::string)> warn;
};

// Makes a pass, as often as it is called.
using Archive = std::function<void(const Selection&, const ArchiveVisitor&)>;

// In this process, with its privileges. A stranger's goes through unprivileged_archive().
void walk_archive(const PackedBytes& bytes, const Selection& selection, const ArchiveVisitor& visitor);

bool is_named_like_archive(std::string_view name);
// The last component, without what makes it the name of an archive.
std::string name_without_ending(std::string_view path);

// The path of a member of the archive that is at `archive`. As for tar, a name that begins at the root is
// taken to begin at the archive's.
std::string path_within(const std::string& archive, std::string_view name);

}  // namespace rdmafs
