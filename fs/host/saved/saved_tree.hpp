#pragma once

#include <optional>
#include <string>
#include <vector>

#include "fs/host/saved/saved_file.hpp"

namespace rdmafs {

// Saved files by path. They are never written to, and no link is followed out of them.
//
// A file is public if its mode lets everyone read it, and every directory on the way, below the root, lets
// everyone through. For Audience::everyone, list() gives any other file to its owner alone.
class SavedTree final : public FileTree {
public:
    // In absolute links, both /sys and `root_path` stand for the root.
    SavedTree(SavedFile::Ptr root, std::string root_path, Audience audience)
        : root_(std::move(root)), root_path_(std::move(root_path)), audience_(audience) {}

    [[nodiscard]] std::optional<std::vector<FileInfo>> list(const std::string& path) const override;
    [[nodiscard]] std::string read(const std::string& path) const override;
    [[nodiscard]] std::string read_public(const std::string& path) const override;
    [[nodiscard]] std::optional<std::string> follow(const std::string& path) const override;

private:
    struct Walk;

    [[nodiscard]] std::optional<Walk> walk_to(const std::string& path) const;
    [[nodiscard]] std::optional<std::string> rebase(const std::string& absolute) const;
    [[nodiscard]] std::string read_for(Audience audience, const std::string& path) const;

    SavedFile::Ptr root_;
    std::string root_path_;
    Audience audience_;
};

}  // namespace rdmafs
