#include "fs/host/directory_tree.hpp"

#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>
#include <array>
#include <climits>
#include <memory>
#include <span>

#include "netlink/lists.hpp"
#include "netlink/posix/error.hpp"

namespace rdmafs {
namespace {

std::size_t read_some(const UniqueFd& file, std::span<char> into, const std::string& path) {
    return static_cast<std::size_t>(
        checked(uninterrupted([&] { return ::read(file.get(), into.data(), into.size()); }), path));
}

// Nothing for what has gone meanwhile, and for pipes, sockets and devices.
std::optional<FileInfo> describe(int directory, const dirent& entry) {
    const std::string name = static_cast<const char*>(entry.d_name);
    struct stat status {};
    if (!is_nameable(name)) {
        return std::nullopt;
    }
    // Whoever goes on to read it will learn the errno.
    if (uninterrupted([&] { return fstatat(directory, name.c_str(), &status, AT_SYMLINK_NOFOLLOW); }) != 0) {
        status.st_mode =
            errno == ENOENT ? 0 : DTTOIF(mode_t{entry.d_type}) | (entry.d_type == DT_DIR ? 0555U : 0444U);
    }
    const mode_t permissions = status.st_mode & ACCESSPERMS;
    switch (status.st_mode & S_IFMT) {
        case S_IFREG:
            return FileInfo{
                name, FileInfo::Type::file, permissions, {}, static_cast<std::uint64_t>(status.st_size)};
        case S_IFDIR: return FileInfo{name, FileInfo::Type::directory, permissions};
        case S_IFLNK:
            return FileInfo{name, FileInfo::Type::link, permissions, read_link(directory, name).value_or("")};
        default: return std::nullopt;
    }
}

}  // namespace

std::optional<std::string> read_link(int directory, const std::string& path) {
    std::array<char, PATH_MAX> text{};
    const ssize_t length =
        uninterrupted([&] { return readlinkat(directory, path.c_str(), text.data(), text.size()); });
    return length < 0 ? std::nullopt
                      : std::optional(std::string(text.data(), static_cast<std::size_t>(length)));
}

UniqueFd open_at(int directory, const std::string& path, int flags) {
    const char* name = path.empty() ? "." : path.c_str();
    return UniqueFd(
        uninterrupted([&] { return openat(directory, name, flags | O_CLOEXEC | O_NONBLOCK | O_NOCTTY); }));
}

std::optional<std::vector<FileInfo>> list_directory(UniqueFd fd, const std::string& path) {
    if (!fd && (errno == ENOENT || errno == ENOTDIR)) {
        return std::nullopt;
    }
    const std::unique_ptr<DIR, int (*)(DIR*)> directory(
        fd ? uninterrupted([&] { return fdopendir(fd.get()); }) : nullptr, closedir);
    if (!directory) {
        throw Error::system(errno, path);
    }
    const int directory_fd = fd.release();
    std::vector<FileInfo> files;
    // NOLINTNEXTLINE(concurrency-mt-unsafe): our own stream
    while (const dirent* entry = uninterrupted([&] { return readdir(directory.get()); })) {
        if (auto file = describe(directory_fd, *entry)) {
            files.push_back(std::move(*file));
        }
    }
    if (errno != 0) {
        throw Error::system(errno, path);
    }
    sort_by(files, &FileInfo::name);
    return files;
}

std::string read_to_end(const UniqueFd& file, const std::string& path, std::size_t most) {
    constexpr std::size_t first_piece = 1024;
    constexpr std::size_t largest_piece = std::size_t{1} << 20U;
    std::string bytes;
    std::vector<char> buffer(first_piece);
    while (const std::size_t length = read_some(file, buffer, path)) {
        bytes.append(buffer.data(), length);
        if (bytes.size() > most) {
            throw Error::system(EFBIG, path);
        }
        buffer.resize(std::clamp(4 * bytes.size(), first_piece, largest_piece));
    }
    return bytes;
}

std::vector<int> open_descriptors() {
    return list_of(DirectoryTree("/proc").list("self/fd").value(),
                   [](const FileInfo& file) { return std::stoi(file.name); });
}

DirectoryTree::DirectoryTree(const std::string& root, std::string pinned)
    : root_(checked(::open(root.c_str(), O_PATH | O_DIRECTORY | O_CLOEXEC), root)),
      pinned_path_(std::move(pinned)),
      pinned_(pinned_path_.empty() ? UniqueFd() : open_at(root_.get(), pinned_path_, O_PATH | O_DIRECTORY)) {}

std::optional<std::vector<FileInfo>> DirectoryTree::list(const std::string& path) const {
    return list_directory(open_at(root_.get(), path, O_RDONLY | O_DIRECTORY), path);
}

std::string DirectoryTree::read(const std::string& path) const {
    return read_to_end(checked(open_at(root_.get(), path, O_RDONLY), path), path);
}

// Sysfs gives a value whole, so a read that leaves room has come to its end.
FileTree::Reader DirectoryTree::reader_in(const std::string& directory) const {
    const auto opened = std::make_shared<UniqueFd>(open_at(root_.get(), directory, O_PATH | O_DIRECTORY));
    return [opened, failure = *opened ? 0 : errno](const std::string& name) {
        if (failure != 0) {
            throw Error::system(failure, name);
        }
        const UniqueFd file = checked(open_at(opened->get(), name, O_RDONLY), name);
        std::array<char, 256> start;  // NOLINT(cppcoreguidelines-pro-type-member-init): read() fills it
        const std::size_t size = read_some(file, start, name);
        return std::string(start.data(), size) + (size < start.size() ? "" : read_to_end(file, name));
    };
}

void DirectoryTree::write(const std::string& path, std::string_view bytes) const {
    const UniqueFd file = checked(open_at(root_.get(), path, O_WRONLY | O_NOFOLLOW), path);
    checked(::write(file.get(), bytes.data(), bytes.size()), path);
}

std::optional<std::string> DirectoryTree::follow(const std::string& path) const {
    const bool is_pinned = pinned_ && parent_path(path) == pinned_path_;
    auto text = is_pinned ? read_link(pinned_.get(), std::string(last_component(path))) : std::nullopt;
    // The directory is made anew when ib_core is reloaded, so a miss proves nothing.
    text = text ? text : read_link(root_.get(), path);
    return text ? apply_link(parent_path(path), *text) : path;
}

std::optional<uid_t> DirectoryTree::sole_writer(const std::string& path) const {
    struct stat status {};
    const bool found = fstatat(root_.get(), path.c_str(), &status, 0) == 0;
    const mode_t others = status.st_gid == 0 ? S_IWOTH : S_IWOTH | S_IWGRP;
    return found && (status.st_mode & others) == 0 ? std::optional(status.st_uid) : std::nullopt;
}

}  // namespace rdmafs
