#include "fs/host/saved/saved_tree.hpp"

#include <sys/stat.h>

#include <algorithm>
#include <utility>

#include "netlink/posix/error.hpp"

namespace rdmafs {
namespace {

bool is_public_file(const FileInfo& file) {
    return file.type == FileInfo::Type::file && (file.permissions & S_IROTH) != 0;
}

mode_t mode_to_show(const FileInfo& file, bool marks_root_only) {
    if (file.type != FileInfo::Type::file) {
        return file.type == FileInfo::Type::link ? 0777 : 0755;
    }
    // Of an attribute that can only be written, nothing was saved.
    const bool is_write_only = (file.permissions & 0444U) == 0 && (file.permissions & 0222U) != 0;
    if (is_write_only) {
        return file.permissions;
    }
    return marks_root_only && !is_public_file(file) ? 0400 : 0444;
}

}  // namespace

struct SavedTree::Walk {
    SavedFile::Ptr file;  // null past what cannot be opened, where only the path grows
    std::string path;
    int error = 0;

    [[nodiscard]] Walk step_to(const std::string& name) const {
        Walk next{nullptr, join_path(path, name), file ? ENOTDIR : error};
        try {
            if (file && file->is_directory()) {
                next.file = file->child(name);
                next.error = next.file ? 0 : ENOENT;
            }
        } catch (const Error& failure) {
            next.error = failure.code();
        }
        return next;
    }
};

std::optional<std::vector<FileInfo>> SavedTree::list(const std::string& path) const {
    const auto walk = walk_on({root_}, path);
    if (walk && !walk->file && walk->error != ENOENT && walk->error != ENOTDIR) {
        throw Error::system(walk->error, path);
    }
    if (!walk || !walk->file || !walk->file->is_directory()) {
        return std::nullopt;
    }
    std::vector<FileInfo> files = walk->file->list();
    // A umask would have closed all of a directory's files.
    const bool marks_root_only = audience_ == Audience::owner && std::ranges::any_of(files, is_public_file);
    for (FileInfo& file : files) {
        file.permissions = mode_to_show(file, marks_root_only);
    }
    return files;
}

std::string SavedTree::read(const std::string& path) const {
    return contents_of(walk_on({root_}, path), path);
}

FileTree::Reader SavedTree::reader_in(const std::string& directory) const {
    return [this, directory, start = walk_on({root_}, directory)](const std::string& name) {
        return contents_of(start ? walk_on(*start, name) : start, join_path(directory, name));
    };
}

std::string SavedTree::contents_of(const std::optional<Walk>& walk, const std::string& path) const {
    if (!walk) {
        throw Error(ENOENT, path + " leads out of the saved tree");
    }
    if (!walk->file || walk->file->is_directory()) {
        throw Error::system(walk->file ? EISDIR : walk->error, path);
    }
    std::string bytes = walk->file->read(largest_file_);
    strip_padding(bytes);
    if (bytes.size() == 1 && bytes.front() == '\0') {
        throw Error::system(ENODATA, path);
    }
    return bytes;
}

std::optional<std::string> SavedTree::follow(const std::string& path) const {
    const auto walk = walk_on({root_}, path);
    return walk ? std::optional(walk->path) : std::nullopt;
}

std::optional<std::string> SavedTree::rebase(const std::string& absolute) const {
    constexpr std::string_view sys = "/sys/";
    if (absolute.starts_with(root_path_ + '/')) {
        return absolute.substr(root_path_.size() + 1);
    }
    return absolute.starts_with(sys) ? std::optional(absolute.substr(sys.size())) : std::nullopt;
}

// Nothing if the path leads out of the tree, or round in circles.
std::optional<SavedTree::Walk> SavedTree::walk_on(Walk walk, std::string rest) const {
    constexpr int max_steps = 512;
    for (int taken = 0; !rest.empty(); ++taken) {
        const std::string step = rest.substr(0, rest.find('/'));
        rest.erase(0, step.size() + 1);
        if (taken == max_steps || (step == ".." && walk.path.empty())) {
            return std::nullopt;
        }
        if (step == "..") {
            // From the root again, because a directory that has been moved out has its parent outside.
            walk.path = parent_path(walk.path);
            if (!rest.starts_with("../")) {
                rest = std::exchange(walk, {root_}).path.append("/").append(rest);
            }
        }
        if (!is_nameable(step)) {
            continue;
        }
        Walk next = walk.step_to(step);
        if (!next.file || next.file->info.type != FileInfo::Type::link) {
            walk = std::move(next);
            continue;
        }
        std::optional<std::string> link = next.file->info.link_text;
        if (link->starts_with('/')) {
            link = rebase(*link);
            walk = {root_};
        }
        if (!link) {
            return std::nullopt;
        }
        rest = link->append("/").append(rest);
    }
    return walk;
}

}  // namespace rdmafs
