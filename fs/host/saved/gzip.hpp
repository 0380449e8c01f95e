#pragma once

#define ZLIB_CONST
#include <zlib.h>

#include <functional>
#include <string_view>
#include <vector>

namespace rdmafs {

// Decompresses a stream if it is gzip, and otherwise passes it on. libarchive could, but it does not check
// gzip's CRC, and would serve a damaged value as if it had been saved so.
class Gunzip {
public:
    // Gives the next bytes, which stay valid until the next call, and none at the end.
    using Stream = std::function<std::string_view()>;

    explicit Gunzip(Stream packed);
    Gunzip(const Gunzip&) = delete;
    Gunzip& operator=(const Gunzip&) = delete;
    ~Gunzip() { inflateEnd(&state_); }

    [[nodiscard]] bool is_gzip() const { return is_gzip_; }
    std::string_view read();

private:
    Stream packed_;
    std::string_view input_;
    bool is_gzip_;
    bool between_parts_ = false;
    z_stream state_{};
    std::vector<char> output_;
};

}  // namespace rdmafs
