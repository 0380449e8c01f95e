#include "fs/host/saved/saved_tree.hpp"

#include <fcntl.h>
#include <sys/stat.h>

#include <deque>

#include "formatters/parse.hpp"
#include "fs/host/directory_tree.hpp"
#include "netlink/posix/error.hpp"

namespace rdmafs {
namespace {

constexpr mode_t others_read = S_IRGRP | S_IROTH;
constexpr mode_t others_search = S_IXGRP | S_IXOTH;

bool has_mode(const UniqueFd& file, mode_t bits) {
    struct stat status {};
    return fstat(file.get(), &status) == 0 && (status.st_mode & bits) == bits;
}

}  // namespace

// A name in a directory that is held open. The kernel is given one name at a time and follows no link, so
// whatever is swapped in meanwhile cannot lead the walk elsewhere.
class SavedTree::Walk {
public:
    explicit Walk(int root) : root_(root) {}

    // Past a directory that cannot be opened, only the path grows.
    void step_to(const std::string& name) {
        if (!name_.empty()) {
            UniqueFd entered = open(O_PATH | O_DIRECTORY);
            error_ = entered ? 0 : errno;
            public_ = is_public(entered, others_search);
            directory_ = std::move(entered);
        }
        name_ = name;
        path_ = join_path(path_, name);
    }

    // From a link to the directory that holds it.
    void step_back() {
        name_.clear();
        path_.resize(parent_path(path_).size());
    }

    [[nodiscard]] std::optional<std::string> link_text() const {
        return error_ == 0 ? read_link(directory(), name_) : std::nullopt;
    }

    // Sets errno if it fails.
    [[nodiscard]] UniqueFd open(int flags) const {
        if (error_ != 0) {
            errno = error_;
            return {};
        }
        return open_at(directory(), name_, flags | O_NOFOLLOW);
    }

    // Whether everyone may get to this file, and use it so.
    [[nodiscard]] bool is_public(const UniqueFd& file, mode_t use) const {
        return path_.empty() || (public_ && has_mode(file, use));
    }

    [[nodiscard]] const std::string& path() const { return path_; }

private:
    [[nodiscard]] int directory() const { return directory_ ? directory_.get() : root_; }

    int root_;
    UniqueFd directory_;
    std::string name_;  // empty for the directory itself
    std::string path_;
    int error_ = 0;
    bool public_ = true;
};

SavedTree::SavedTree(std::string root, Audience audience)
    : root_path_(std::move(root)),
      root_(checked(::open(root_path_.c_str(), O_PATH | O_DIRECTORY | O_CLOEXEC), root_path_)),
      audience_(audience) {}

void SavedTree::change_root(const std::string& path) {
    const auto walk = walk_to(path);
    if (!walk) {
        throw Error(ENOENT, path + " leads out of the saved tree");
    }
    root_.reset(checked(walk->open(O_PATH | O_DIRECTORY).release(), path));
    root_path_ = join_path(root_path_, walk->path());
}

std::optional<std::vector<FileInfo>> SavedTree::list(const std::string& path) const {
    const auto walk = walk_to(path);
    if (!walk) {
        return std::nullopt;
    }
    const UniqueFd directory = walk->open(O_PATH | O_DIRECTORY);
    auto files = list_directory(directory ? open_at(directory.get(), "", O_RDONLY) : UniqueFd(), path);
    // A device's files appear under directories of the tree's own, which anyone may enter.
    if (files && audience_ == Audience::everyone && !walk->is_public(directory, others_search)) {
        for (FileInfo& file : *files) {
            file.permissions &= S_IRWXU;
        }
    }
    return files;
}

std::string SavedTree::read(const std::string& path) const {
    return read_for(Audience::owner, path);
}

std::string SavedTree::read_public(const std::string& path) const {
    return read_for(audience_, path);
}

std::string SavedTree::read_for(Audience audience, const std::string& path) const {
    const auto walk = walk_to(path);
    if (!walk) {
        throw Error(ENOENT, path + " leads out of the saved tree");
    }
    const UniqueFd file(checked(walk->open(O_RDONLY).release(), path));
    if (audience == Audience::everyone && !walk->is_public(file, others_read)) {
        throw Error::system(EACCES, path);
    }
    return read_to_end(file, path);
}

void SavedTree::write(const std::string& /*path*/, std::string_view /*bytes*/) const {
    throw Error(EROFS, "a saved tree is never written to");
}

std::optional<std::string> SavedTree::follow(const std::string& path) const {
    const auto walk = walk_to(path);
    return walk ? std::optional(walk->path()) : std::nullopt;
}

std::optional<std::string> SavedTree::rebase(const std::string& absolute) const {
    constexpr std::string_view sys = "/sys/";
    if (absolute.starts_with(root_path_ + '/')) {
        return absolute.substr(root_path_.size() + 1);
    }
    return absolute.starts_with(sys) ? std::optional(absolute.substr(sys.size())) : std::nullopt;
}

// Nothing if the path leads out of the tree, or round in circles.
std::optional<SavedTree::Walk> SavedTree::walk_to(const std::string& path) const {
    constexpr int max_steps = 512;
    Walk walk(root_.get());
    std::deque<std::string> steps;
    const auto take_first = [&steps](std::string_view more) {
        const auto parts = text::split(more, '/');
        steps.insert(steps.begin(), parts.begin(), parts.end());
    };
    take_first(path);
    for (int taken = 0; !steps.empty(); ++taken) {
        const std::string step = std::move(steps.front());
        steps.pop_front();
        if (taken == max_steps || (step == ".." && walk.path().empty())) {
            return std::nullopt;
        }
        if (step == "..") {
            // From the root again, because a directory that has been moved out has its parent outside.
            take_first(parent_path(walk.path()));
            walk = Walk(root_.get());
        }
        if (!is_nameable(step)) {
            continue;
        }
        walk.step_to(step);
        auto link = walk.link_text();
        if (!link) {
            continue;
        }
        walk.step_back();
        if (link->starts_with('/')) {
            link = rebase(*link);
            walk = Walk(root_.get());
        }
        if (!link) {
            return std::nullopt;
        }
        take_first(*link);
    }
    return walk;
}

}  // namespace rdmafs
