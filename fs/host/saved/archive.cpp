#include "fs/host/saved/archive.hpp"

#include <sys/stat.h>

#include <algorithm>
#include <array>

#include "formatters/parse.hpp"
#include "fs/host/saved/limits.hpp"

namespace rdmafs {
namespace {

using Member = ArchiveReader::Member;

// There can be millions.
struct Unpacked {
    using Children = std::map<std::string, Unpacked, std::less<>>;

    std::string bytes;  // or a link's text
    std::unique_ptr<Children> children;
    FileInfo::Type type = FileInfo::Type::directory;
    mode_t permissions = 0755;

    [[nodiscard]] FileInfo info(const std::string& name) const {
        return {name, type, permissions, type == FileInfo::Type::link ? bytes : "", bytes.size()};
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

    [[nodiscard]] std::string read(mode_t required) const override {
        if ((file_->permissions & required) != required) {
            throw Error::system(EACCES, "reading a saved file");
        }
        return file_->bytes;
    }

private:
    std::shared_ptr<const Unpacked> file_;
};

// As for tar, a name that begins at the root is taken to begin at the archive's.
std::string path_within(const std::string& archive, std::string_view name) {
    std::string path = archive;
    auto depth = static_cast<std::uint64_t>(std::ranges::count(path, '/') + (path.empty() ? 0 : 1));
    for (const std::string_view step : text::split(name, '/')) {
        if (step == "..") {
            throw Error(EPERM, "the name " + std::string(name.substr(0, limits::name.most)) +
                                   " would lead out of it");
        }
        if (is_nameable(step)) {
            limits::depth.check(++depth);
            limits::name.check(step.size());
            path.append(path.empty() ? "" : "/").append(step);
        }
    }
    return path;
}

class Unpacker {
public:
    // Without a directory, it makes the outline.
    Unpacker(const std::optional<std::string>& directory, std::vector<std::string>& warnings)
        : top_(directory.value_or("")), with_contents_(directory.has_value()), warnings_(warnings) {}

    void take_all(const PackedBytes& archive) {
        ArchiveReader reader(archive);
        take_all(reader, "", 0);
    }

    // What is damaged matters only if it holds the evidence, and then the second reading fails.
    void despite_damage(const std::string& archive, const std::function<void()>& take_it) {
        constexpr std::size_t most_warnings = 16;
        try {
            take_it();
        } catch (const Error& error) {
            if (with_contents_ || error.code() == EFBIG) {
                throw;
            }
            if (warnings_.size() < most_warnings) {
                warnings_.push_back(archive + " cannot be unpacked: " + error.what());
            }
        }
    }

    [[nodiscard]] SavedFile::Ptr root() const { return std::make_shared<UnpackedFile>(root_); }

private:
    void take_all(ArchiveReader& reader, const std::string& archive, unsigned nesting) {
        while (const auto member = reader.next()) {
            const std::string path = path_within(archive, member->path);
            const bool is_archive = member->info.type == FileInfo::Type::file && !member->same_as &&
                                    nesting < limits::nested_archives && is_named_like_archive(path);
            if (is_archive && (!with_contents_ || path_below(path, top_))) {
                despite_damage(path, [&] { take_all(*ArchiveReader::inside(reader), path, nesting + 1); });
            } else if (const auto place = path_below(top_, path); place && !place->empty()) {
                take(reader, *member, archive, *place);
            }
        }
    }

    // A later member takes the place of an earlier one. But what has been saved below a link makes that
    // a directory, whichever comes first.
    void take(ArchiveReader& reader, const Member& member, const std::string& archive,
              std::string_view place) {
        Unpacked file{member.info.link_text, nullptr, member.info.type, member.info.permissions};
        limits::link.check(file.bytes.size());
        const Unpacked* same = member.same_as ? find(path_within(archive, *member.same_as)) : nullptr;
        if (same != nullptr && same->type != FileInfo::Type::directory && member.size == 0) {
            file = {same->bytes, nullptr, same->type, same->permissions};
        } else if (member.same_as && member.size == 0) {
            file.bytes = {'\0'};  // which is how tar saves a file that it cannot read
        } else if (with_contents_ && file.type == FileInfo::Type::file) {
            file.bytes = contents(reader, member);
        }
        limits::served.check(served_ += file.bytes.size());
        // Some formats keep no modes, or none for directories.
        if (file.permissions == 0 ||
            (file.type == FileInfo::Type::directory && (file.permissions & S_IXUSR) == 0)) {
            file.permissions = file.type == FileInfo::Type::directory ? 0755 : 0644;
        }
        Unpacked& slot = make(place);
        if (!slot.children) {
            slot = std::move(file);
        } else if (file.type == FileInfo::Type::directory) {
            slot.permissions = file.permissions;
        }
    }

    static std::string contents(ArchiveReader& reader, const Member& member) {
        limits::file.check(member.size);
        std::string bytes;
        bytes.reserve(member.size);
        for (std::string_view more = reader.read(); !more.empty(); more = reader.read()) {
            limits::file.check(bytes.size() + more.size());
            bytes += more;
        }
        strip_padding(bytes);
        return bytes;
    }

    [[nodiscard]] const Unpacked* find(const std::string& path) const {
        const auto place = path_below(top_, path);
        const Unpacked* file = place ? root_.get() : nullptr;
        for (const std::string_view name : text::split(place.value_or(""), '/')) {
            file = file != nullptr ? file->find(name) : nullptr;
        }
        return file;
    }

    Unpacked& make(std::string_view place) {
        Unpacked* file = root_.get();
        for (const std::string_view name : text::split(place, '/')) {
            if (file->type != FileInfo::Type::directory) {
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

    std::string top_;
    bool with_contents_;
    std::vector<std::string>& warnings_;
    std::shared_ptr<Unpacked> root_ = std::make_shared<Unpacked>();
    std::uint64_t files_ = 0;  // with the directories that are only implied
    std::uint64_t served_ = 0;
};

}  // namespace

bool is_named_like_archive(std::string_view name) {
    constexpr auto endings =
        std::to_array<std::string_view>({".tar", ".tgz", ".txz", ".tbz2", ".zip", ".7z"});
    constexpr auto compressions = std::to_array<std::string_view>({".gz", ".xz", ".bz2", ".zst"});
    const std::string lower = text::lower_case(last_component(name));
    const auto ends_in = [&](std::string_view ending) { return lower.ends_with(ending); };
    // A browser saves a second node.tar.gz as "node.tar (1).gz".
    return std::ranges::any_of(endings, ends_in) ||
           (lower.find(".tar") != std::string::npos && std::ranges::any_of(compressions, ends_in));
}

SavedFile::Ptr outline_of(const PackedBytes& archive, std::vector<std::string>& warnings) {
    Unpacker unpacker(std::nullopt, warnings);
    unpacker.take_all(archive);
    return unpacker.root();
}

SavedFile::Ptr outline_of_found(const PackedBytes& archive, const std::string& path,
                                std::vector<std::string>& warnings) {
    Unpacker unpacker(std::nullopt, warnings);
    unpacker.despite_damage(path, [&] { unpacker.take_all(archive); });
    return unpacker.root();
}

SavedFile::Ptr unpack(const PackedBytes& archive, const std::string& directory) {
    std::vector<std::string> none;
    Unpacker unpacker(directory, none);
    unpacker.take_all(archive);
    return unpacker.root();
}

}  // namespace rdmafs
