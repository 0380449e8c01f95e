#pragma once

#include <functional>
#include <map>

#include "fs/host/file_tree.hpp"

namespace rdmafs {

// A simulated sysfs or procfs. It is filled before it is shared; directories follow from the paths.
class MemoryTree final : public FileTree {
public:
    using Show = std::function<std::string()>;
    // Gives the file's new contents for what was written, or throws.
    using Accept = std::function<std::string(std::string_view)>;

    void add(const std::string& path, Show show);
    void add_line(const std::string& path, const std::string& line);
    void add_writable(const std::string& path, std::string contents, Accept accept);
    void add_link(const std::string& path, std::string link_text);

    [[nodiscard]] std::optional<std::vector<FileInfo>> list(const std::string& path) const override;
    [[nodiscard]] std::string read(const std::string& path) const override;
    void write(const std::string& path, std::string_view bytes) const override;
    [[nodiscard]] std::optional<std::string> follow(const std::string& path) const override;

private:
    struct File {
        Show show;
        std::function<void(std::string_view)> store;
        std::string link_text;
    };

    std::map<std::string, File> files_;
};

}  // namespace rdmafs
