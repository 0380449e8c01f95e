#include "mount-helpers/rdmafs-top/view.hpp"

#include <algorithm>
#include <span>

#include "netlink/lists.hpp"

namespace rdmafs::top {
namespace {

using Row = TextTable::Row;

class RowsByPort {
public:
    explicit RowsByPort(const TextTable& table) {
        for (const Row& row : table.rows()) {
            rows_[{row["DEV"], row["PORT"]}].push_back(row);
        }
    }

    // With those of its device as a whole.
    [[nodiscard]] std::vector<Row> of(const PortView& port) const {
        std::vector<Row> found = found_or_empty(rows_, Place(port.device, port.port));
        if (port.port != unknown_field) {
            std::ranges::copy(found_or_empty(rows_, Place(port.device, unknown_field)),
                              std::back_inserter(found));
        }
        return found;
    }

private:
    using Place = std::pair<std::string_view, std::string_view>;
    std::map<Place, std::vector<Row>> rows_;
};

// A row without a counter stands for those that could not be read.
bool is_complete(std::span<const Row> counters) {
    return std::ranges::none_of(counters, [](const Row& row) { return row["COUNTER"] == unknown_field; });
}

// Nothing for a counter that was reset.
Figure rise_of(const Row& row, std::span<const Row> before, Figure if_absent) {
    const auto same = std::ranges::find_if(before, [&](const Row& each) {
        return each["COUNTER"] == row["COUNTER"] && each["PORT"] == row["PORT"];
    });
    const Figure earlier = same != before.end() ? same->number("VALUE") : if_absent;
    const Figure value = row.number("VALUE");
    return value && earlier && *value >= *earlier ? Figure(*value - *earlier) : std::nullopt;
}

void add_moving(PortView& port, std::span<const Row> now, std::span<const Row> before, double seconds) {
    for (const Row& row : now) {
        const Figure rise = rise_of(row, before, std::nullopt);
        if (rise && !port.moving) {
            port.moving.emplace();
        }
        if (rise > 0) {
            port.moving->push_back(
                {std::string(row["COUNTER"]), std::string(row["VALUE"]), *rise, *rise / seconds});
        }
        if (rise && row["COUNTER"] == "port_xmit_wait" && row.number("VALUE") != where_waits_stop) {
            port.waits = *rise / seconds;
        }
    }
}

// `errors` has no row for a counter that is zero. The errors of a job's own ending are left out.
Figure errors_between(std::span<const Row> now, std::span<const Row> before, bool is_span) {
    bool is_exact = is_complete(now) && (is_span || is_complete(before));
    const Figure if_absent = is_exact ? Figure(0) : std::nullopt;
    double sum = 0;
    for (const Row& row : now) {
        if (row["KIND"] != "teardown") {
            const Figure rise = is_span ? row.number("RISE") : rise_of(row, before, if_absent);
            sum += rise.value_or(0);
            is_exact &= rise && row["SATURATED"] != "yes";
        }
    }
    return is_exact || sum > 0 ? Figure(sum) : std::nullopt;
}

void add_counts(std::vector<PortView>& ports, const Tables& now, const Tables& before, bool is_span) {
    const double seconds = std::chrono::duration<double>(now.time - before.time).count();
    const RowsByPort counters(now.counters);
    const RowsByPort earlier_counters(before.counters);
    const RowsByPort errors(now.errors);
    const RowsByPort earlier_errors(before.errors);
    for (PortView& port : ports) {
        add_moving(port, counters.of(port), earlier_counters.of(port), seconds);
        if (port.moving && !now.errors.headers().empty() && !before.errors.headers().empty()) {
            const Figure count = errors_between(errors.of(port), earlier_errors.of(port), is_span);
            port.errors = count ? Figure(*count / seconds) : std::nullopt;
        }
    }
}

// What the verdict knows of an adapter outweighs the state of its ports.
void add_troubles(std::vector<PortView>& ports, const TextTable& health) {
    for (const Row& row : health.rows()) {
        for (PortView& port : ports) {
            if (row["CHECK"] == "unreadable" && row["DEV"] == port.device) {
                port.state = row["FOUND"] == "ETIMEDOUT" ? "stalled" : "unreadable";
            }
        }
        if (row["CHECK"] == "device_missing") {
            ports.push_back({std::string(row["DEV"]), std::string(unknown_field), "gone"});
        }
    }
}

}  // namespace

std::vector<PortView> ports_of(const Tables& now, const Tables* before, bool is_span) {
    std::vector<PortView> ports;
    const RowsByPort traffic(now.traffic);
    for (const Row& link : now.links.rows()) {
        PortView& port = ports.emplace_back(PortView{std::string(link["DEV"]), std::string(link["PORT"]),
                                                     std::string(link["STATE"]), link.number("GBPS")});
        if (const std::vector<Row> rows = traffic.of(port); !rows.empty()) {
            port.received_bytes = rows.front().number("RX_BYTES_PER_S");
            port.sent_bytes = rows.front().number("TX_BYTES_PER_S");
            port.received_packets = rows.front().number("RX_PACKETS_PER_S");
            port.sent_packets = rows.front().number("TX_PACKETS_PER_S");
        }
    }
    if (before != nullptr && before->time < now.time) {
        add_counts(ports, now, *before, is_span);
    }
    add_troubles(ports, now.health);
    return ports;
}

}  // namespace rdmafs::top
