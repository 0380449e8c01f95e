#pragma once

#include "fs/host/file_tree.hpp"
#include "netlink/posix/unique_fd.hpp"

namespace rdmafs {

// An empty path is the directory itself. It never waits, and sets errno if it fails.
UniqueFd open_at(int directory, const std::string& path, int flags);
// Nothing if the path is no link.
std::optional<std::string> read_link(int directory, const std::string& path);
// Takes the result of open_at(), with its errno, and answers as FileTree::list(). `path` is for errors.
std::optional<std::vector<FileInfo>> list_directory(UniqueFd fd, const std::string& path);
std::string read_to_end(const UniqueFd& file, const std::string& path, std::size_t most = SIZE_MAX);
std::vector<int> open_descriptors();

// The kernel's sysfs or procfs, or a mount of rdmafs. The root is opened at once, and links are followed by
// their text, so that whatever is mounted there later, rdmafs itself included, is never read.
class DirectoryTree : public FileTree {
public:
    // `pinned` is a directory of links that must stay reachable even if it is mounted over.
    explicit DirectoryTree(const std::string& root, std::string pinned = {});

    [[nodiscard]] std::optional<std::vector<FileInfo>> list(const std::string& path) const override;
    [[nodiscard]] std::string read(const std::string& path) const override;
    [[nodiscard]] Reader reader_in(const std::string& directory) const override;
    void write(const std::string& path, std::string_view bytes) const override;
    [[nodiscard]] std::optional<std::string> follow(const std::string& path) const override;
    [[nodiscard]] std::optional<uid_t> sole_writer(const std::string& path) const override;

private:
    UniqueFd root_;
    std::string pinned_path_;
    UniqueFd pinned_;
};

}  // namespace rdmafs
