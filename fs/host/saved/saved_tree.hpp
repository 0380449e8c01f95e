#pragma once

#include <optional>
#include <string>
#include <vector>

#include "fs/host/file_tree.hpp"
#include "netlink/posix/unique_fd.hpp"

namespace rdmafs {

// A saved copy of sysfs. It is never written to, and no link is followed out of it, even if another user
// changes it during a read.
//
// A file is public if its mode lets everyone read it, and every directory on the way, below the root, lets
// everyone through. For Audience::everyone, list() gives any other file to its owner alone.
class SavedTree final : public FileTree {
public:
    // `root` is canonical, and stands for /sys in absolute links.
    SavedTree(std::string root, Audience audience);

    // Makes one of its directories the root.
    void change_root(const std::string& path);
    [[nodiscard]] const std::string& root_path() const { return root_path_; }

    [[nodiscard]] std::optional<std::vector<FileInfo>> list(const std::string& path) const override;
    [[nodiscard]] std::string read(const std::string& path) const override;
    [[nodiscard]] std::string read_public(const std::string& path) const override;
    void write(const std::string& path, std::string_view bytes) const override;
    [[nodiscard]] std::optional<std::string> follow(const std::string& path) const override;

private:
    class Walk;

    [[nodiscard]] std::optional<Walk> walk_to(const std::string& path) const;
    [[nodiscard]] std::optional<std::string> rebase(const std::string& absolute) const;
    [[nodiscard]] std::string read_for(Audience audience, const std::string& path) const;

    std::string root_path_;
    UniqueFd root_;
    Audience audience_;
};

}  // namespace rdmafs
