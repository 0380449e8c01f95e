#pragma once

#include "fs/host/directory_tree.hpp"

namespace rdmafs {

// A saved copy of sysfs. It is never written to, and no link is followed out of it.
class SavedTree final : public FileTree {
public:
    // `root` is canonical, and stands for /sys in absolute links.
    explicit SavedTree(std::string root);

    [[nodiscard]] std::optional<std::vector<FileInfo>> list(const std::string& path) const override;
    [[nodiscard]] std::string read(const std::string& path) const override;
    void write(const std::string& path, std::string_view bytes) const override;
    [[nodiscard]] std::optional<std::string> follow(const std::string& path) const override;

private:
    [[nodiscard]] std::optional<std::string> rebase(const std::string& absolute) const;

    std::string root_;
    DirectoryTree files_;
};

}  // namespace rdmafs
