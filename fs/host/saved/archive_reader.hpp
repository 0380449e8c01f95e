#pragma once

#include <functional>
#include <memory>
#include <span>

#include "fs/host/file_tree.hpp"

struct archive;

namespace rdmafs {

// An archive's bytes, wherever they are.
struct PackedBytes {
    std::uint64_t size = 0;
    std::function<std::size_t(std::uint64_t offset, std::span<char>)> read_at;

    static PackedBytes of_file(int fd);  // which must stay open
    static PackedBytes of_string(std::string bytes);
};

// Whether a file that begins so is an archive, or is compressed and may hold one.
inline constexpr std::size_t archive_signature_size = 512;
bool begins_like_archive(std::string_view head);

// The members of an archive, one after the other. It writes nothing, and runs no program. Every checksum
// that the format has is checked, and an archive that is cut fails by the time that next() would end.
// Beyond a limit the errno is EFBIG.
class ArchiveReader {
public:
    struct Member {
        std::string path;  // as it is in the archive
        FileInfo info;
        std::optional<std::string> same_as;  // for a hard link
        std::uint64_t size = 0;
    };

    explicit ArchiveReader(const PackedBytes& bytes);
    // For the archive that is the present member of another.
    static std::unique_ptr<ArchiveReader> inside(ArchiveReader& outer);
    ~ArchiveReader();

    // Pipes, sockets and devices are passed over.
    std::optional<Member> next();
    // More of the present member. It is empty at the end, and valid until the next call.
    std::string_view read();
    // What read() will give next.
    std::string_view peek();
    // In place of the remaining members. False, and nothing is skipped, if the archive is not compressed.
    bool skip_to_checksum();

private:
    class Layer;
    using Stream = std::function<std::string_view()>;

    // Shared with the archives inside.
    struct Unpacked {
        std::uint64_t of_streams = 0;
        std::uint64_t of_members = 0;
        std::uint64_t members = 0;

        void add(std::uint64_t& total, std::uint64_t bytes) const;
    };

    ArchiveReader(Stream packed, const PackedBytes* seekable, std::shared_ptr<Unpacked> unpacked);
    std::string_view decompress();
    void check_end();

    std::shared_ptr<Unpacked> unpacked_;
    std::unique_ptr<Layer> compression_;  // null if the format is read in place
    std::unique_ptr<Layer> format_;
    std::string block_;  // the latest that was decompressed
    std::string_view peeked_;
    bool in_member_ = false;
    std::uint64_t promised_ = 0;  // what the present member says that it has left, which is counted already
    std::vector<char> buffer_;
};

}  // namespace rdmafs
