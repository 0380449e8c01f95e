#include "fs/host/saved/saved_file.hpp"

#include <algorithm>

#include "formatters/parse.hpp"
#include "netlink/lists.hpp"
#include "netlink/posix/error.hpp"

namespace rdmafs {
namespace {

class Overlay final : public SavedFile {
public:
    Overlay(Ptr base, std::map<std::string, Ptr> additions)
        : SavedFile({.type = FileInfo::Type::directory, .permissions = 0755}),
          base_(base && base->is_directory() ? std::move(base) : nullptr),
          additions_(std::move(additions)) {}

    [[nodiscard]] Ptr child(const std::string& name) const override {
        const auto added = additions_.find(name);
        if (added != additions_.end()) {
            return added->second;
        }
        return base_ ? base_->child(name) : nullptr;
    }

    [[nodiscard]] std::vector<FileInfo> list() const override {
        std::vector<FileInfo> files = base_ ? base_->list() : std::vector<FileInfo>();
        std::erase_if(files, [this](const FileInfo& file) { return additions_.contains(file.name); });
        for (const auto& [name, file] : additions_) {
            files.emplace_back(file->info).name = name;
        }
        sort_by(files, &FileInfo::name);
        return files;
    }

private:
    Ptr base_;
    std::map<std::string, Ptr> additions_;
};

}  // namespace

SavedFile::Ptr saved_link(std::string text) {
    return std::make_shared<SavedFile>(
        FileInfo{.type = FileInfo::Type::link, .permissions = 0777, .link_text = std::move(text)});
}

SavedFile::Ptr overlay(SavedFile::Ptr base, std::map<std::string, SavedFile::Ptr> additions) {
    return std::make_shared<Overlay>(std::move(base), std::move(additions));
}

SavedFile::Ptr descend(SavedFile::Ptr directory, std::string_view path) {
    try {
        for (const std::string_view name : text::split(path, '/')) {
            if (directory && is_nameable(name)) {
                directory = directory->child(std::string(name));
            }
        }
        return directory;
    } catch (const Error&) {
        return nullptr;
    }
}

bool is_desktop_litter(std::string_view name) {
    return name == "__MACOSX" || name == ".DS_Store" || name.starts_with("._") || name == "Thumbs.db" ||
           name == "desktop.ini" || name.ends_with(":Zone.Identifier");
}

void strip_padding(std::string& bytes) {
    const std::size_t first = bytes.size() <= limits::value.most ? bytes.find('\0') : std::string::npos;
    if (first != std::string::npos && bytes.find_first_not_of('\0', first) == std::string::npos) {
        bytes.resize(std::max<std::size_t>(first, 1));
        bytes.shrink_to_fit();
    }
}

}  // namespace rdmafs
