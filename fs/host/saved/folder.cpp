#include "fs/host/saved/folder.hpp"

#include <fcntl.h>
#include <linux/magic.h>
#include <sys/stat.h>
#include <sys/statfs.h>

#include "formatters/parse.hpp"
#include "fs/host/directory_tree.hpp"
#include "fs/host/saved/archive_reader.hpp"

namespace rdmafs {
namespace {

struct stat status_of(const UniqueFd& file, const std::string& name) {
    struct stat status {};
    checked(fstat(file.get(), &status), name);
    return status;
}

class FolderFile final : public SavedFile {
public:
    FolderFile(std::shared_ptr<const UniqueFd> directory, std::string name, mode_t permissions)
        : SavedFile({.permissions = permissions}), directory_(std::move(directory)), name_(std::move(name)) {}

    [[nodiscard]] std::string read(const limits::Limit& limit) const override {
        const UniqueFd file = checked(open_at(directory_->get(), name_, O_RDONLY | O_NOFOLLOW), name_);
        limit.check(static_cast<std::uint64_t>(status_of(file, name_).st_size));
        return read_to_end(file, name_, limit.most);
    }

    [[nodiscard]] bool is_archive() const override {
        // Reading the real sysfs at random can upset a device.
        if (struct statfs place{}; fstatfs(directory_->get(), &place) != 0 || place.f_type == SYSFS_MAGIC) {
            return false;
        }
        const UniqueFd file = open_at(directory_->get(), name_, O_RDONLY | O_NOFOLLOW);
        std::string head(archive_signature_size, '\0');
        return ::read(file.get(), head.data(), head.size()) > 0 && begins_like_archive(head);
    }

private:
    std::shared_ptr<const UniqueFd> directory_;
    std::string name_;
};

class Folder final : public SavedFile {
public:
    Folder(UniqueFd fd, const std::string& name)
        : SavedFile(
              {.type = FileInfo::Type::directory, .permissions = status_of(fd, name).st_mode & ACCESSPERMS}),
          fd_(std::make_shared<const UniqueFd>(std::move(fd))),
          name_(name) {}

    [[nodiscard]] Ptr child(const std::string& name) const override {
        if (is_desktop_litter(name)) {
            return nullptr;
        }
        UniqueFd found = open_at(fd_->get(), name, O_PATH | O_NOFOLLOW);
        if (!found && errno == ENOENT) {
            return nullptr;
        }
        checked(found.get(), name);
        const mode_t mode = status_of(found, name).st_mode;
        switch (mode & S_IFMT) {
            case S_IFDIR: return std::make_shared<Folder>(std::move(found), name);
            case S_IFREG: return std::make_shared<FolderFile>(fd_, name, mode & ACCESSPERMS);
            case S_IFLNK: return saved_link(read_link(found.get(), "").value_or(""));
            default: return nullptr;
        }
    }

    [[nodiscard]] std::vector<FileInfo> list() const override {
        auto files =
            list_directory(open_at(fd_->get(), "", O_RDONLY), name_).value_or(std::vector<FileInfo>());
        std::erase_if(files, [](const FileInfo& file) { return is_desktop_litter(file.name); });
        return files;
    }

private:
    std::shared_ptr<const UniqueFd> fd_;
    std::string name_;
};

}  // namespace

SavedFile::Ptr open_folder(const std::string& path) {
    return std::make_shared<Folder>(
        UniqueFd(checked(::open(path.c_str(), O_PATH | O_DIRECTORY | O_CLOEXEC), path)), path);
}

UniqueFd open_in_folder(const std::string& folder, const std::string& path) {
    UniqueFd file(checked(::open(folder.c_str(), O_PATH | O_DIRECTORY | O_CLOEXEC), folder));
    const auto names = text::split(path, '/');
    for (const std::string_view& name : names) {
        const int flags = &name == &names.back() ? O_RDONLY : O_PATH | O_DIRECTORY;
        file = checked(open_at(file.get(), std::string(name), flags | O_NOFOLLOW), "opening it");
    }
    return file;
}

}  // namespace rdmafs
