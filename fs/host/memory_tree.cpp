#include "fs/host/memory_tree.hpp"

#include <memory>
#include <mutex>

#include "netlink/lists.hpp"
#include "netlink/posix/error.hpp"

namespace rdmafs {

void MemoryTree::add(const std::string& path, Show show) {
    files_[path] = {std::move(show)};
}

void MemoryTree::add_line(const std::string& path, const std::string& line) {
    add(path, [line] { return line + '\n'; });
}

void MemoryTree::add_writable(const std::string& path, std::string contents, Accept accept) {
    struct Guarded {
        std::mutex mutex;
        std::string contents;
    };
    const auto file = std::make_shared<Guarded>();
    file->contents = std::move(contents);
    files_[path] = {[file] {
                        const std::lock_guard lock(file->mutex);
                        return file->contents;
                    },
                    [file, accept = std::move(accept)](std::string_view bytes) {
                        const std::lock_guard lock(file->mutex);
                        file->contents = accept(bytes);
                    }};
}

void MemoryTree::add_link(const std::string& path, std::string link_text) {
    files_[path] = {.link_text = std::move(link_text)};
}

std::optional<std::vector<FileInfo>> MemoryTree::list(const std::string& path) const {
    const std::string prefix = path.empty() ? "" : path + '/';
    std::vector<FileInfo> children;
    for (auto file = files_.lower_bound(prefix); file != files_.end() && file->first.starts_with(prefix);
         ++file) {
        const std::size_t slash = file->first.find('/', prefix.size());
        const std::string name = file->first.substr(prefix.size(), slash - prefix.size());
        if (slash == std::string::npos) {
            const File& leaf = file->second;
            children.push_back(leaf.link_text.empty()
                                   ? FileInfo{name, FileInfo::Type::file, leaf.store ? 0644U : 0444U}
                                   : FileInfo{name, FileInfo::Type::link, 0777, leaf.link_text});
        } else if (children.empty() || children.back().name != name) {
            children.push_back({name, FileInfo::Type::directory, 0755});
        }
    }
    sort_by(children, &FileInfo::name);
    return children.empty() ? std::nullopt : std::optional(std::move(children));
}

std::string MemoryTree::read(const std::string& path) const {
    const auto file = files_.find(path);
    if (file == files_.end() || !file->second.show) {
        throw Error::system(ENOENT, path);
    }
    return file->second.show();
}

void MemoryTree::write(const std::string& path, std::string_view bytes) const {
    const auto file = files_.find(path);
    if (file == files_.end() || !file->second.store) {
        throw Error::system(EACCES, path);
    }
    file->second.store(bytes);
}

std::optional<std::string> MemoryTree::follow(const std::string& path) const {
    const auto file = files_.find(path);
    const bool link = file != files_.end() && !file->second.link_text.empty();
    return link ? apply_link(parent_path(path), file->second.link_text) : path;
}

}  // namespace rdmafs
