#include <cctype>
#include <cstddef>
#include <string>
#include <utility>
#include <vector>

#include "fs/drivers/catalogue.hpp"
#include "fs/drivers/name_map.hpp"

namespace rdmafs::drivers {
namespace {

// The first row with a word of the name decides: "rnr_retries_exceeded" is fatal, and "crc_drops" is link.
const std::vector<std::pair<ErrorKind, std::vector<std::string_view>>>& error_words() {
    static const std::vector<std::pair<ErrorKind, std::vector<std::string_view>>> words{
        {ErrorKind::teardown, names_in("_cqe_flush_ _flush_err_ _flush_error_ _flush_errors_ _wrfe_")},
        {ErrorKind::link, names_in("_downed_ _link_down_ _crc_ _icrc_ _symbol_err_ _symbol_errors_")},
        {ErrorKind::drop, names_in("_drop_ _drops_ _dropped_ _discard_ _discards_ _dscd_")},
        {ErrorKind::fatal,
         names_in("_fatal_ _exceed_ _exceeds_ _exceeded_ _excd_ _invalid_ _inval_ _malformed_ _no_perm_ "
                  "_access_err_ _access_error_ _access_errors_ _unsup_ _unaligned_ _cqovf_ _no_completion_")},
        {ErrorKind::retry,
         names_in("_retrans_ _retransmits_ _retx_ _resend_ _retry_ _retries_ _timeout_ _timeouts_ _time_out_ "
                  "_nak_ _naks_ _rnr_ _oos_ _seq_err_ _out_of_seq_ _out_of_sequence_ _out_of_order_ _dup_ "
                  "_duplicate_ _missing_ _unresponsive_ _impaired_")},
        {ErrorKind::drop,
         names_in("_out_of_ _outof_ _oflow_ _ovf_ _overflow_ _overrun_ _ovr_ _underrun_ _truncated_ "
                  "_no_routes_")},
        {ErrorKind::other, names_in("_err_ _errs_ _error_ _errors_ _mismatch_ _sq_num_ _rq_num_")},
    };
    return words;
}

// "RxTIDInvalid0" becomes "_rx_tid_invalid_0_".
std::string words_in(std::string_view name) {
    const auto has = [name](int (*kind)(int), std::size_t at) {
        return at < name.size() && kind(static_cast<unsigned char>(name[at])) != 0;
    };
    std::string words = "_";
    for (std::size_t at = 0; at < name.size(); ++at) {
        const bool capital_starts = has(::isupper, at) && (!has(::isupper, at - 1) || has(::islower, at + 1));
        if (words.back() != '_' && (capital_starts || has(::isdigit, at) != has(::isdigit, at - 1))) {
            words += '_';
        }
        words += has(::isalnum, at) ? static_cast<char>(::tolower(name[at])) : '_';
    }
    return words + '_';
}

}  // namespace

Meaning guess_meaning(std::string_view name) {
    if (name.starts_with("active_") || name.starts_with("watermark_")) {
        return {.gauge = true};
    }
    const std::string words = words_in(name);
    for (const auto& [kind, signs] : error_words()) {
        for (const std::string_view sign : signs) {
            if (words.find(sign) != std::string::npos) {
                return {.error = kind};
            }
        }
    }
    return {};
}

}  // namespace rdmafs::drivers
