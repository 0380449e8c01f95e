#include "fs/host/saved/archive.hpp"

#include "formatters/parse.hpp"

namespace rdmafs {
namespace {

// There can be millions.
struct Unpacked {
    using Children = std::map<std::string, Unpacked, std::less<>>;
    using Kind = Packed::Kind;

    std::string bytes;  // or a link's text
    std::unique_ptr<Children> children;
    Kind kind = Kind::directory;
    mode_t permissions = 0;

    [[nodiscard]] bool is_directory() const { return kind == Kind::directory || kind == Kind::archive; }

    [[nodiscard]] FileInfo info(const std::string& name) const {
        if (kind == Kind::link) {
            return {name, FileInfo::Type::link, permissions, bytes};
        }
        return {name, is_directory() ? FileInfo::Type::directory : FileInfo::Type::file, permissions, "",
                kind == Kind::oversized_file ? limits::value.most + 1 : bytes.size()};
    }

    [[nodiscard]] const Unpacked* find(std::string_view name) const {
        const auto child = children ? children->find(name) : Children::iterator();
        return children && child != children->end() ? &child->second : nullptr;
    }
};

class UnpackedFile final : public SavedFile {
public:
    explicit UnpackedFile(std::shared_ptr<const Unpacked> file)
        : SavedFile(file->info("")), file_(std::move(file)) {}

    [[nodiscard]] Ptr child(const std::string& name) const override {
        const Unpacked* found = file_->find(name);
        return found != nullptr
                   ? std::make_shared<UnpackedFile>(std::shared_ptr<const Unpacked>(file_, found))
                   : nullptr;
    }

    [[nodiscard]] std::vector<FileInfo> list() const override {
        std::vector<FileInfo> files;
        if (file_->children) {
            for (const auto& [name, file] : *file_->children) {
                files.push_back(file.info(name));
            }
        }
        return files;
    }

    [[nodiscard]] std::string read(const limits::Limit& limit) const override {
        limit.check(info.size);
        return file_->bytes;
    }

    [[nodiscard]] bool is_archive() const override { return file_->kind == Packed::Kind::archive; }

private:
    std::shared_ptr<const Unpacked> file_;
};

// It trusts nothing that it is given, because the process that parses may have been taken over.
class Unpacker {
public:
    void take_all(const Archive& archive, const Selection& selection, std::vector<std::string>& warnings) {
        archive(selection, {[this](Packed member) { take(std::move(member)); },
                            [&warnings](std::string warning) {
                                if (warnings.size() < limits::warnings) {
                                    warnings.push_back(std::move(warning));
                                }
                            }});
    }

    [[nodiscard]] SavedFile::Ptr root() const { return std::make_shared<UnpackedFile>(root_); }

private:
    using Kind = Packed::Kind;

    // A later member takes the place of an earlier one. But what has been saved below a link makes that
    // a directory, whichever comes first.
    void take(Packed member) {
        Unpacked file{std::move(member.bytes), nullptr, member.kind, member.permissions};
        if (member.kind == Kind::link) {
            limits::link.check(file.bytes.size());
        } else if (member.kind == Kind::hard_link) {
            const Unpacked* same = find(file.bytes);
            // A single NUL is what tar makes of a file that it cannot read.
            file = same != nullptr && !same->is_directory()
                       ? Unpacked{same->bytes, nullptr, same->kind, same->permissions}
                       : Unpacked{{'\0'}, nullptr, Kind::file, member.permissions};
        }
        limits::served.check(served_ += file.bytes.size());
        Unpacked& place = make(path_within("", member.path));
        if (!place.children && &place != root_.get() &&
            (!place.is_directory() || file.kind != Kind::directory)) {
            place = std::move(file);
        }
    }

    [[nodiscard]] const Unpacked* find(std::string_view name_in_archive) const {
        const std::string path = path_within("", name_in_archive);
        const Unpacked* file = root_.get();
        for (const std::string_view name : text::split(path, '/')) {
            file = file != nullptr ? file->find(name) : nullptr;
        }
        return file;
    }

    Unpacked& make(const std::string& path) {
        Unpacked* file = root_.get();
        for (const std::string_view name : text::split(path, '/')) {
            if (name.empty()) {
                continue;
            }
            if (!file->is_directory()) {
                *file = {};
            }
            if (!file->children) {
                file->children = std::make_unique<Unpacked::Children>();
            }
            const auto [child, is_new] = file->children->try_emplace(std::string(name));
            limits::files.check(files_ += is_new ? 1 : 0);
            file = &child->second;
        }
        return *file;
    }

    std::shared_ptr<Unpacked> root_ = std::make_shared<Unpacked>();
    std::uint64_t files_ = 0;  // with the directories that are only implied
    std::uint64_t served_ = 0;
};

}  // namespace

Outline outline_of(const Archive& archive, std::vector<std::string>& warnings) {
    Unpacker unpacker;
    try {
        unpacker.take_all(archive, {}, warnings);
        return {unpacker.root()};
    } catch (const Error& error) {
        return {unpacker.root(), error};
    }
}

SavedFile::Ptr unpack(const Archive& archive, const Selection& selection) {
    std::vector<std::string> none;
    Unpacker unpacker;
    unpacker.take_all(archive, selection, none);
    return unpacker.root();
}

}  // namespace rdmafs
