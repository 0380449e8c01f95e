#pragma once

#include <optional>
#include <string>
#include <vector>

#include "fs/host/saved/saved_file.hpp"

namespace rdmafs {

// Saved files by path. They are never written to, and no link is followed out of them.
//
// Their modes mostly tell of the umask of whoever copied them, so they are shown as readable, and the mount
// decides who may read. Only a private mount shows which files the node kept from its users.
class SavedTree final : public FileTree {
public:
    // In absolute links, both /sys and `root_path` stand for the root.
    SavedTree(SavedFile::Ptr root, std::string root_path, limits::Limit largest_file,
              Audience audience = Audience::owner)
        : root_(std::move(root)),
          root_path_(std::move(root_path)),
          largest_file_(largest_file),
          audience_(audience) {}

    [[nodiscard]] std::optional<std::vector<FileInfo>> list(const std::string& path) const override;
    [[nodiscard]] std::string read(const std::string& path) const override;
    [[nodiscard]] Reader reader_in(const std::string& directory) const override;
    [[nodiscard]] std::optional<std::string> follow(const std::string& path) const override;

private:
    struct Walk;

    [[nodiscard]] std::optional<Walk> walk_on(Walk walk, std::string rest) const;
    [[nodiscard]] std::string contents_of(const std::optional<Walk>& walk, const std::string& path) const;
    [[nodiscard]] std::optional<std::string> rebase(const std::string& absolute) const;

    SavedFile::Ptr root_;
    std::string root_path_;
    limits::Limit largest_file_;
    Audience audience_;
};

}  // namespace rdmafs
