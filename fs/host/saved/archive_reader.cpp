#include "fs/host/saved/archive_reader.hpp"

#include <archive.h>
#include <archive_entry.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <clocale>
#include <exception>
#include <utility>

#include "fs/host/saved/gzip.hpp"
#include "fs/host/saved/limits.hpp"
#include "netlink/posix/at_exit.hpp"

namespace rdmafs {
namespace {

constexpr std::size_t block_size = std::size_t{64} << 10U;

struct Compressor {
    const char* name;
    std::string_view signature;
    int (*support)(archive*);

    // A libarchive that was built without it would run a program of that name instead, and warns of it.
    [[nodiscard]] bool is_built_in() const {
        const std::unique_ptr<archive, int (*)(archive*)> trial(archive_read_new(), archive_read_free);
        return support(trial.get()) == ARCHIVE_OK;
    }
};

constexpr auto compressors = std::to_array<Compressor>({
    {"gzip", "\x1f\x8b", archive_read_support_filter_gzip},
    {"bzip2", "BZh", archive_read_support_filter_bzip2},
    {"xz", "\3757zXZ", archive_read_support_filter_xz},
    {"zstd", "\x28\xb5\x2f\xfd", archive_read_support_filter_zstd},
    {"compress", "\x1f\x9d", archive_read_support_filter_compress},
});

const Compressor* compressor_of(std::string_view head) {
    const auto* found = std::ranges::find_if(
        compressors, [&](const Compressor& each) { return head.starts_with(each.signature); });
    return found != compressors.end() ? found : nullptr;
}

bool has_directory_at_end(std::string_view head) {
    return head.starts_with("PK\3\4") || head.starts_with("7z\xbc\xaf");
}

// `head` is what is left when all that can be has been decompressed.
void refuse_if_unusable(std::string_view head) {
    if (const Compressor* left = compressor_of(head); left != nullptr && !left->is_built_in()) {
        throw Error(ENOTSUP,
                    fmt::format("it is compressed with {}, which this machine's libarchive was built "
                                "without; decompress it first",
                                left->name));
    }
    // Any amount of zeros passes for a tar.
    if (head.substr(0, archive_signature_size).find_first_not_of('\0') == std::string_view::npos) {
        throw Error(EBADMSG, "it does not begin with a file");
    }
}

struct Cursor {
    PackedBytes bytes;
    std::uint64_t offset = 0;
    std::vector<char> block = std::vector<char>(block_size);

    std::string_view operator()() {
        const std::size_t length = offset < bytes.size ? bytes.read_at(offset, block) : 0;
        offset += length;
        return {block.data(), length};
    }
};

std::optional<ArchiveReader::Member> member_of(archive_entry* entry) {
    const char* path = archive_entry_pathname(entry);
    if (path == nullptr) {
        throw Error(EBADMSG, "a name in it cannot be read");
    }
    ArchiveReader::Member member{path, {.permissions = archive_entry_perm(entry) & ACCESSPERMS}};
    member.size = static_cast<std::uint64_t>(archive_entry_size(entry));
    const char* link_text = archive_entry_symlink(entry);
    if (const char* other = archive_entry_hardlink(entry)) {
        member.same_as = other;
    } else if (archive_entry_filetype(entry) == AE_IFDIR) {
        member.info.type = FileInfo::Type::directory;
    } else if (archive_entry_filetype(entry) == AE_IFLNK && link_text != nullptr) {
        member.info = {.type = FileInfo::Type::link, .permissions = 0777, .link_text = link_text};
    } else if (archive_entry_filetype(entry) != AE_IFREG) {
        return std::nullopt;
    }
    return member;
}

}  // namespace

bool begins_like_archive(std::string_view head) {
    constexpr std::size_t tar_signature_at = 257;
    return compressor_of(head) != nullptr || has_directory_at_end(head) || head.starts_with("07070") ||
           head.substr(std::min(head.size(), tar_signature_at)).starts_with("ustar");
}

PackedBytes PackedBytes::of_file(int fd) {
    return {static_cast<std::uint64_t>(checked(lseek(fd, 0, SEEK_END), "finding its size")),
            [fd](std::uint64_t offset, std::span<char> into) {
                return static_cast<std::size_t>(
                    checked(pread(fd, into.data(), into.size(), static_cast<off_t>(offset)), "reading it"));
            }};
}

PackedBytes PackedBytes::of_string(std::string bytes) {
    const auto kept = std::make_shared<const std::string>(std::move(bytes));
    return {kept->size(), [kept](std::uint64_t offset, std::span<char> into) {
                return kept->copy(into.data(), into.size(), offset);
            }};
}

// One of libarchive's readers over a stream. A failure stays, and one in the stream passes through it.
class ArchiveReader::Layer {
public:
    explicit Layer(Stream stream) : stream_(std::move(stream)) {}
    explicit Layer(const PackedBytes& bytes) : stream_([this] { return cursor_(); }), cursor_{bytes} {
        archive_read_set_seek_callback(get(), seek);
    }

    [[nodiscard]] archive* get() const { return handle_.get(); }

    void open() { check(archive_read_open(get(), this, nullptr, supply, nullptr)); }

    template <class Result>
    Result check(Result result) {
        if (result < 0 && !failure_) {
            const char* cause = archive_error_string(get());
            failure_ =
                archive_errno(get()) == ENOMEM
                    ? std::make_exception_ptr(std::bad_alloc())
                    : std::make_exception_ptr(Error(EBADMSG, cause != nullptr ? cause : "it ends early"));
        }
        if (failure_) {
            std::rethrow_exception(failure_);
        }
        return result;
    }

private:
    static la_ssize_t supply(archive* /*reader*/, void* self, const void** block) {
        Layer& layer = *static_cast<Layer*>(self);
        try {
            const std::string_view bytes = layer.stream_();
            *block = bytes.data();
            return static_cast<la_ssize_t>(bytes.size());
        } catch (const std::exception&) {
            layer.failure_ = std::current_exception();
            return -1;
        }
    }

    static la_int64_t seek(archive* /*reader*/, void* self, la_int64_t offset, int whence) {
        Cursor& cursor = static_cast<Layer*>(self)->cursor_;
        const std::uint64_t from = whence == SEEK_END ? cursor.bytes.size : cursor.offset;
        cursor.offset = (whence == SEEK_SET ? 0 : from) + static_cast<std::uint64_t>(offset);
        return cursor.offset > cursor.bytes.size ? ARCHIVE_FATAL : static_cast<la_int64_t>(cursor.offset);
    }

    Stream stream_;
    Cursor cursor_{.block = {}};
    std::exception_ptr failure_;
    std::unique_ptr<archive, int (*)(archive*)> handle_{archive_read_new(), archive_read_free};
};

void ArchiveReader::Unpacked::add(std::uint64_t& total, std::uint64_t bytes) const {
    const std::uint64_t allowance = members * limits::unpacked_for_each;
    total += std::min(bytes, limits::unpacked.most + allowance + 1);
    limits::unpacked.check(total - std::min(total, allowance));
}

ArchiveReader::ArchiveReader(const PackedBytes& bytes)
    : ArchiveReader(Cursor{bytes}, &bytes, std::make_shared<Unpacked>()) {}

std::unique_ptr<ArchiveReader> ArchiveReader::inside(ArchiveReader& outer) {
    return std::unique_ptr<ArchiveReader>(
        new ArchiveReader([&outer] { return outer.read(); }, nullptr, outer.unpacked_));
}

// Decompression is a layer of its own, so that it can be run on to its checksum after the format has ended.
ArchiveReader::ArchiveReader(Stream packed, const PackedBytes* seekable, std::shared_ptr<Unpacked> unpacked)
    : unpacked_(std::move(unpacked)), buffer_(block_size) {
    const auto gzip = std::make_shared<Gunzip>(std::move(packed));
    compression_ = std::make_unique<Layer>([gzip] { return gzip->read(); });
    for (const Compressor& compressor : compressors) {
        if (compressor.is_built_in()) {
            compressor.support(compression_->get());
        }
    }
    archive_read_support_format_raw(compression_->get());
    compression_->open();
    archive_entry* whole = nullptr;
    compression_->check(archive_read_next_header(compression_->get(), &whole));

    const bool is_plain = !gzip->is_gzip() && archive_filter_count(compression_->get()) == 1;
    const std::string_view first = decompress();
    refuse_if_unusable(first);
    if (seekable != nullptr && is_plain) {
        format_ = std::make_unique<Layer>(*seekable);
        compression_.reset();
    } else if (has_directory_at_end(first)) {
        std::string whole(first);
        while (!decompress().empty()) {
            limits::file.check((whole += block_).size());
        }
        format_ = std::make_unique<Layer>(PackedBytes::of_string(std::move(whole)));
    } else {
        format_ = std::make_unique<Layer>([this, begun = false]() mutable {
            return std::exchange(begun, true) ? decompress() : std::string_view(block_);
        });
    }
    // Not a zip read from its start, which has no links and no end.
    for (const auto support : {archive_read_support_format_tar, archive_read_support_format_cpio,
                               archive_read_support_format_7zip, archive_read_support_format_zip_seekable}) {
        support(format_->get());
    }
    // Otherwise a block that damage has zeroed would pass for the end.
    archive_read_set_format_option(format_->get(), "tar", "read_concatenated_archives", "1");
    format_->open();
}

ArchiveReader::~ArchiveReader() = default;

std::optional<ArchiveReader::Member> ArchiveReader::next() {
    // In the C locale, libarchive drops names that are not ASCII.
    static const locale_t utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
    const AtExit restore([before = uselocale(utf8)] { uselocale(before); });
    for (;;) {
        while (!read().empty()) {
        }
        archive_entry* entry = nullptr;
        const int status = archive_read_next_header(format_->get(), &entry);
        // A warning is about a name's encoding, or an attribute that is of no use here.
        if (format_->check(status == ARCHIVE_WARN ? ARCHIVE_OK : status) == ARCHIVE_EOF) {
            check_end();
            return std::nullopt;
        }
        if (archive_entry_is_encrypted(entry) != 0) {
            throw Error(ENOKEY, "it is encrypted; unpack it with its password first");
        }
        in_member_ = archive_entry_filetype(entry) != AE_IFDIR;
        promised_ = static_cast<std::uint64_t>(archive_entry_size(entry));
        limits::files.check(++unpacked_->members);
        unpacked_->add(unpacked_->of_members, promised_);
        if (auto member = member_of(entry)) {
            return member;
        }
    }
}

std::string_view ArchiveReader::peek() {
    return peeked_ = read();
}

std::string_view ArchiveReader::read() {
    if (!peeked_.empty()) {
        return std::exchange(peeked_, {});
    }
    if (!in_member_) {
        return {};
    }
    const auto length = static_cast<std::size_t>(
        format_->check(archive_read_data(format_->get(), buffer_.data(), buffer_.size())));
    const std::uint64_t counted = std::min<std::uint64_t>(promised_, length);
    promised_ -= counted;
    unpacked_->add(unpacked_->of_members, length - counted);
    in_member_ = length > 0;
    return {buffer_.data(), length};
}

std::string_view ArchiveReader::decompress() {
    block_.resize(block_size);
    block_.resize(static_cast<std::size_t>(
        compression_->check(archive_read_data(compression_->get(), block_.data(), block_.size()))));
    unpacked_->add(unpacked_->of_streams, block_.size());
    return block_;
}

// libarchive is content with a tar that stops after any of its files.
void ArchiveReader::check_end() {
    archive* reader = format_->get();
    if ((archive_format(reader) & ARCHIVE_FORMAT_BASE_MASK) == ARCHIVE_FORMAT_TAR &&
        archive_filter_bytes(reader, 0) == archive_read_header_position(reader)) {
        throw Error(EBADMSG, "it ends between two files");
    }
    skip_to_checksum();
}

bool ArchiveReader::skip_to_checksum() {
    while (compression_ && !decompress().empty()) {
    }
    return compression_ != nullptr;
}

}  // namespace rdmafs
