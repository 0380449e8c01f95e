#include "formatters/counter_meaning.hpp"

#include <algorithm>
#include <array>
#include <cctype>
#include <limits>

#include "formatters/parse.hpp"

namespace rdmafs::text {
namespace {

constexpr std::uint64_t max_32_bits = std::numeric_limits<std::uint32_t>::max();
constexpr std::uint64_t max_64_bits = std::numeric_limits<std::uint64_t>::max();

struct PmaCounter {
    std::string_view name;
    unsigned bits;
};

// From the kernel's sysfs.c. The others count traffic, in 32 or 64 bits as the port allows.
constexpr std::array<PmaCounter, 13> fixed_width{{
    {"symbol_error", 16},
    {"link_error_recovery", 8},
    {"link_downed", 8},
    {"port_rcv_errors", 16},
    {"port_rcv_remote_physical_errors", 16},
    {"port_rcv_switch_relay_errors", 16},
    {"port_xmit_discards", 16},
    {"port_xmit_constraint_errors", 8},
    {"port_rcv_constraint_errors", 8},
    {"local_link_integrity_errors", 4},
    {"excessive_buffer_overrun_errors", 4},
    {"VL15_dropped", 16},
    {"port_xmit_wait", 32},
}};

constexpr std::array<std::string_view, 8> pma_traffic{
    "port_rcv_data",    "port_xmit_data",    "port_rcv_packets",    "port_xmit_packets",
    "port_rcv_data_64", "port_xmit_data_64", "port_rcv_packets_64", "port_xmit_packets_64",
};

// Whole words, checked against the counters of mlx4, mlx5, bnxt_re, efa, irdma, rxe, hns, erdma and hfi1.
constexpr auto error_words = std::to_array<std::string_view>(
    {"_err_",         "_errs_",     "_error_",     "_errors_",    "_drop_",          "_drops_",
     "_dropped_",     "_discard_",  "_discards_",  "_downed_",    "_link_down_",     "_retrans_",
     "_retransmits_", "_retry_",    "_retries_",   "_timeout_",   "_timeouts_",      "_nak_",
     "_naks_",        "_rnr_",      "_oos_",       "_out_of_",    "_dup_",           "_duplicate_",
     "_invalid_",     "_exceed_",   "_exceeds_",   "_exceeded_",  "_mismatch_",      "_missing_",
     "_no_perm_",     "_oflow_",    "_ovf_",       "_overflow_",  "_overrun_",       "_unsup_",
     "_unaligned_",   "_icrc_",     "_truncated_", "_no_routes_", "_no_completion_", "_unresponsive_",
     "_impaired_",    "_sq_num_",   "_rq_num_",    "_cqovf_",     "_dscd_",          "_crc_",
     "_resend_",      "_time_out_", "_ovr_",       "_underrun_",  "_inval_"});

// Counters to add up, separated by '+', and the bytes in their unit.
struct Sum {
    std::string_view names;
    std::uint64_t unit = 1;
};

struct TrafficSource {
    Sum received_bytes;
    Sum sent_bytes;
    Sum received_packets;
    Sum sent_packets;
};

// The best first. PMA data counters count four-byte words, whatever the link's width.
constexpr std::array<TrafficSource, 7> traffic_sources{{
    {{"port_rcv_data_64", 4}, {"port_xmit_data_64", 4}, {"port_rcv_packets_64"}, {"port_xmit_packets_64"}},
    {{"port_rcv_data", 4}, {"port_xmit_data", 4}, {"port_rcv_packets"}, {"port_xmit_packets"}},
    {{"rx_bytes"}, {"tx_bytes"}, {"rx_pkts"}, {"tx_pkts"}},  // efa, bnxt_re
    {{"ip4InOctets+ip6InOctets"},
     {"ip4OutOctets+ip6OutOctets"},
     {"ip4InPkts+ip6InPkts"},
     {"ip4OutPkts+ip6OutPkts"}},                                                   // irdma
    {{"rcvd_bytes"}, {"sent_bytes"}, {"rcvd_pkts"}, {"sent_pkts"}},                // rxe; long without bytes
    {{"rx_bytes_cnt"}, {"tx_bytes_cnt"}, {"rx_packets_cnt"}, {"tx_packets_cnt"}},  // erdma
    {{}, {}, {"rx_pkt"}, {"tx_pkt"}},                                              // hns
}};

// "RxTIDInvalid0" becomes "_rx_tid_invalid_0_".
std::string words_in(std::string_view name) {
    const auto is = [name](int (*kind)(int), std::size_t at) {
        return at < name.size() && kind(static_cast<unsigned char>(name[at])) != 0;
    };
    std::string words = "_";
    for (std::size_t at = 0; at < name.size(); ++at) {
        const bool capital_starts = is(::isupper, at) && (!is(::isupper, at - 1) || is(::islower, at + 1));
        if (words.back() != '_' && (capital_starts || is(::isdigit, at) != is(::isdigit, at - 1))) {
            words += '_';
        }
        words += is(::isalnum, at) ? name[at] : '_';
    }
    return lower_case(words) + '_';
}

std::optional<std::uint64_t> total(const Readings& readings, Sum TrafficSource::*quantity) {
    for (const TrafficSource& source : traffic_sources) {
        const Sum& sum = source.*quantity;
        std::optional<std::uint64_t> result;
        for (const std::string_view name : split(sum.names, '+')) {
            const Reading* reading = find_reading(readings, name);
            if (reading == nullptr) {
                continue;
            }
            if (!reading->value) {
                result.reset();
                break;
            }
            const std::uint64_t so_far = result.value_or(0);
            if (saturation(*reading).value_or(false) || *reading->value > (max_64_bits - so_far) / sum.unit) {
                return std::nullopt;
            }
            result = so_far + *reading->value * sum.unit;
        }
        if (result) {
            return result;
        }
    }
    return std::nullopt;
}

}  // namespace

const Reading* find_reading(const Readings& readings, std::string_view name) {
    const auto found =
        std::find_if(readings.begin(), readings.end(), [&](const Reading& r) { return r.name == name; });
    return found == readings.end() ? nullptr : &*found;
}

bool is_pma_traffic(std::string_view name) {
    return name.find("_data") != std::string_view::npos || name.find("_packets") != std::string_view::npos;
}

bool is_gauge(std::string_view name) {
    return name.starts_with("active_") || name.starts_with("watermark_") || name == "db_fifo_register";
}

bool is_error_counter(std::string_view name) {
    const std::string words = words_in(name);
    return !is_gauge(name) && std::any_of(error_words.begin(), error_words.end(), [&](std::string_view word) {
        return words.find(word) != std::string::npos;
    });
}

std::optional<bool> saturation(const Reading& reading) {
    if (reading.source != Reading::Source::pma || !reading.value) {
        return std::nullopt;
    }
    const std::uint64_t value = *reading.value;
    for (const PmaCounter& counter : fixed_width) {
        if (counter.name == reading.name) {
            return value == (std::uint64_t{1} << counter.bits) - 1;
        }
    }
    // Sysfs does not tell the width, but a wide counter is never seen to rest on exactly 2^32 - 1.
    return value == max_64_bits || (value == max_32_bits && !reading.name.ends_with("_64"));
}

std::span<const std::string_view> pma_traffic_counters() {
    return pma_traffic;
}

TrafficTotals traffic_totals(const Readings& readings) {
    return {total(readings, &TrafficSource::received_bytes), total(readings, &TrafficSource::sent_bytes),
            total(readings, &TrafficSource::received_packets), total(readings, &TrafficSource::sent_packets)};
}

}  // namespace rdmafs::text
