#include "fs/host/saved/gzip.hpp"

#include <utility>

#include "netlink/posix/error.hpp"

namespace rdmafs {

Gunzip::Gunzip(Stream packed)
    : packed_(std::move(packed)), input_(packed_()), is_gzip_(input_.starts_with("\x1f\x8b")) {
    constexpr int with_gzip_header = 16;
    if (input_.empty()) {
        throw Error(EBADMSG, "it is empty");
    }
    if (is_gzip_ && inflateInit2(&state_, MAX_WBITS + with_gzip_header) != Z_OK) {
        throw std::bad_alloc();
    }
    output_.resize(is_gzip_ ? std::size_t{64} << 10U : 0);
}

std::string_view Gunzip::read() {
    for (;;) {
        input_ = input_.empty() ? packed_() : input_;
        if (!is_gzip_) {
            return std::exchange(input_, {});
        }
        if (between_parts_ && input_.empty()) {
            return {};
        }
        // A tape's last block is padded.
        if (between_parts_ && input_.find_first_not_of('\0') == std::string_view::npos) {
            input_ = {};
            continue;
        }
        state_.next_in = reinterpret_cast<const Bytef*>(input_.data());
        state_.avail_in = static_cast<uInt>(input_.size());
        state_.next_out = reinterpret_cast<Bytef*>(output_.data());
        state_.avail_out = static_cast<uInt>(output_.size());
        const int status = inflate(&state_, Z_NO_FLUSH);
        if (status != Z_OK && status != Z_STREAM_END) {
            throw Error(EBADMSG,
                        std::string("gzip: ") + (state_.msg != nullptr ? state_.msg : "it ends early"));
        }
        input_.remove_prefix(input_.size() - state_.avail_in);
        between_parts_ = status == Z_STREAM_END && inflateReset(&state_) == Z_OK;
        if (state_.avail_out < output_.size()) {
            return {output_.data(), output_.size() - state_.avail_out};
        }
    }
}

}  // namespace rdmafs
