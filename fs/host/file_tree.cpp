#include "fs/host/file_tree.hpp"

#include "formatters/parse.hpp"
#include "netlink/posix/error.hpp"

namespace rdmafs {

std::optional<std::string> FileTree::try_read(const std::string& path) const {
    try {
        return read_public(path);
    } catch (const Error&) {
        return std::nullopt;
    }
}

std::optional<std::string> FileTree::try_word(const std::string& path) const {
    const std::string contents = try_read(path).value_or("");
    const std::string_view word = text::trimmed(contents);
    return word.empty() ? std::nullopt : std::optional<std::string>(word);
}

std::optional<std::uint64_t> FileTree::try_number(const std::string& path) const {
    return text::parse_number(try_read(path).value_or(""));
}

std::vector<FileInfo> FileTree::try_list(const std::string& path) const {
    try {
        return list(path).value_or(std::vector<FileInfo>());
    } catch (const Error&) {
        return {};
    }
}

bool is_nameable(std::string_view name) {
    return !name.empty() && name != "." && name != ".." && name.find('/') == std::string_view::npos;
}

std::string join_path(std::string_view directory, std::string_view name) {
    std::string path(directory);
    path += directory.empty() || name.empty() ? "" : "/";
    return path.append(name);
}

std::string_view parent_path(std::string_view path) {
    const std::size_t slash = path.rfind('/');
    return path.substr(0, slash == std::string_view::npos ? 0 : slash);
}

std::string_view last_component(std::string_view path) {
    return path.substr(path.rfind('/') + 1);
}

std::optional<std::string> apply_link(std::string_view directory, std::string_view link_text) {
    if (link_text.starts_with('/')) {
        return std::nullopt;
    }
    std::string path(directory);
    for (const std::string_view step : text::split(link_text, '/')) {
        if (step == ".." && path.empty()) {
            return std::nullopt;
        }
        if (step == "..") {
            path.resize(parent_path(path).size());
        } else if (step != ".") {
            path = join_path(path, step);
        }
    }
    return path;
}

}  // namespace rdmafs
