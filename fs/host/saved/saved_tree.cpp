#include "fs/host/saved/saved_tree.hpp"

#include <deque>

#include "formatters/parse.hpp"
#include "netlink/posix/error.hpp"

namespace rdmafs {

SavedTree::SavedTree(std::string root) : root_(std::move(root)), files_(root_) {}

std::optional<std::vector<FileInfo>> SavedTree::list(const std::string& path) const {
    const auto inside = follow(path);
    return inside ? files_.list(*inside) : std::nullopt;
}

std::string SavedTree::read(const std::string& path) const {
    const auto inside = follow(path);
    if (!inside) {
        throw Error(ENOENT, path + " leads out of the saved tree");
    }
    return files_.read(*inside);
}

void SavedTree::write(const std::string& /*path*/, std::string_view /*bytes*/) const {
    throw Error(EROFS, "a saved tree is never written to");
}

std::optional<std::string> SavedTree::rebase(const std::string& absolute) const {
    constexpr std::string_view sys = "/sys/";
    if (absolute.starts_with(root_ + '/')) {
        return absolute.substr(root_.size() + 1);
    }
    return absolute.starts_with(sys) ? std::optional(absolute.substr(sys.size())) : std::nullopt;
}

// Resolves one component at a time, so that the kernel is never handed a path with a link in it.
std::optional<std::string> SavedTree::follow(const std::string& path) const {
    int links_left = 40;
    std::string resolved;
    std::deque<std::string> steps;
    const auto take_first = [&steps](std::string_view more) {
        const auto parts = text::split(more, '/');
        steps.insert(steps.begin(), parts.begin(), parts.end());
    };
    take_first(path);
    while (!steps.empty()) {
        const auto next = apply_link(resolved, steps.front());
        steps.pop_front();
        if (!next) {
            return std::nullopt;
        }
        auto link = files_.link_text(*next);
        if (!link) {
            resolved = *next;
            continue;
        }
        if (link->starts_with('/')) {
            link = rebase(*link);
            resolved.clear();
        }
        if (!link || --links_left == 0) {
            return std::nullopt;
        }
        take_first(*link);
    }
    return resolved;
}

}  // namespace rdmafs
