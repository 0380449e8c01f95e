#include "mount-helpers/rdmafs-compare/node.hpp"

#include <algorithm>
#include <array>
#include <deque>

#include "formatters/parse.hpp"
#include "fs/model/reports.hpp"
#include "mount-helpers/rdmafs-compare/onsets.hpp"

namespace rdmafs::compare {
namespace {

using Row = TextTable::Row;

// Its name in the output. Nothing for a column that is no setting, or that another table has too.
std::optional<std::string> setting_name(std::string_view table, std::string_view header) {
    // The first four are voted on in ways of their own. Cables of many lengths and makes serve like nodes.
    constexpr auto left_out = std::to_array<std::string_view>(
        {"PCI", "PARENT", "PORTS", "STATE", "DOWN_REASON", "MODULE", "VENDOR"});
    static const text::ColumnRoles roles = model::column_roles();
    const auto role = roles.find(header);
    if (role == roles.end() || role->second != text::ColumnRole::setting ||
        std::ranges::count(left_out, header) > 0 ||
        (table == "links" && (header == "ROLE" || header == "NUMA"))) {
        return std::nullopt;
    }
    const bool is_of_pcie = header.ends_with("GTS") || header.ends_with("WIDTH") || header == "SLOWEST";
    return (table == "topology" && is_of_pcie ? "pcie_" : "") + text::lower_case(header);
}

class NodeReader {
public:
    NodeReader(Tables tables, Words& words) : texts_(std::move(tables)), words_(words) {}

    Node read() {
        const bool is_over_span = texts_.contains("when");
        const PlaceIndex whole = add_place("", "", unknown_field, unknown_field, unknown_field);
        if (texts_.contains("kernel")) {
            set(whole, "kernel", texts_.at("kernel"));
        }
        const TextTable& adapters = table("adapters");
        const TextTable& links = table("links");
        const TextTable& ethernet = table("ethernet");
        add_adapters(adapters, links);
        add_ports(links);
        add_settings("adapters", adapters);
        add_settings("links", links);
        add_settings("topology", table("topology"));
        add_settings("ethernet", ethernet);
        add_settings("cables", table("cables"));
        add_errors(is_over_span);
        if (is_over_span) {
            add_span();
            add_falls();
            add_rates();
            add_waits();
        } else {
            add_totals(ethernet);
        }
        add_findings();
        node_.settings.shrink_to_fit();
        return std::move(node_);
    }

private:
    const TextTable& table(std::string_view name) {
        const auto text = texts_.find(name);
        return tables_.emplace_back(text == texts_.end() ? TextTable()
                                                         : TextTable(std::move(text->second), name));
    }

    PlaceIndex add_place(std::string_view rail, std::string_view slot, std::string_view pci,
                         std::string_view device, std::string_view port) {
        node_.places.push_back(
            {words_.of(rail), words_.of(slot), words_.of(pci), words_.of(device), words_.of(port)});
        return static_cast<PlaceIndex>(node_.places.size() - 1);
    }

    [[nodiscard]] std::optional<PlaceIndex> place_of(std::string_view device, std::string_view port) const {
        const auto found = named_.find(std::string(device) + ' ' + std::string(port));
        return found == named_.end() ? std::nullopt : std::optional(found->second);
    }
    [[nodiscard]] std::optional<PlaceIndex> place_of(const Row& row) const {
        return place_of(row["DEV"], row["PORT"]);
    }

    void set(PlaceIndex place, std::string_view what, std::string_view value) {
        node_.settings.push_back({place, words_.of(what), words_.of(value)});
    }

    void measure(PlaceIndex place, std::string_view what, Quantity quantity, std::optional<double> value) {
        node_.measures.push_back({place, words_.of(what), quantity, value});
    }

    // Functions that are made on demand come and go with the node's work.
    void add_adapters(const TextTable& adapters, const TextTable& links) {
        std::map<std::string_view, std::string_view> addresses;  // which `adapters` lacked in release 0.2
        for (const Row& row : links.rows()) {
            addresses.emplace(row["DEV"], row["PCI"]);
        }
        for (const Row& row : adapters.rows()) {
            const std::string_view device = row["DEV"];
            if (row["ROLE"] == "sf" || (row["ROLE"] == "vf" && row["PARENT"] != unknown_field)) {
                continue;
            }
            const std::string_view pci =
                row["PCI"] == unknown_field && addresses.contains(device) ? addresses.at(device) : row["PCI"];
            std::string slot(pci == unknown_field ? device : pci);
            slot += row["ROLE"] == "smi" ? " smi" : "";
            while (!node_.boards.emplace(words_.of(slot), words_.of(row["BOARD"])).second) {
                slot += ' ' + std::string(device);
            }
            named_.emplace(std::string(device) + " -", add_place(slot, slot, pci, device, unknown_field));
        }
    }

    void add_ports(const TextTable& links) {
        for (const Row& row : links.rows()) {
            const auto adapter = place_of(row["DEV"], unknown_field);
            if (!adapter || row["ROLE"] == "representor") {
                continue;
            }
            const std::string& slot = words_[node_.places[*adapter].slot];
            const std::string port(row["PORT"]);
            PlaceIndex place = *adapter;
            if (port != unknown_field) {
                place =
                    add_place(slot + '/' += port, slot, words_[node_.places[*adapter].pci], row["DEV"], port);
                named_.emplace(std::string(row["DEV"]) + ' ' += port, place);
            }
            const std::string_view state = row["STATE"];
            node_.places[place].is_up = is_active_state(state);
            set(place, "state",
                state == unknown_field   ? "unreadable"
                : is_active_state(state) ? "ACTIVE"
                                         : state);
            if (node_.identity.empty() && row["GUID"] != unknown_field) {
                node_.identity = row["GUID"];
            }
        }
    }

    // What is unknown has no vote, and neither has what a link forgets when it is down.
    void add_settings(std::string_view name, const TextTable& rows) {
        std::vector<std::pair<std::size_t, Word>> columns;
        for (std::size_t column = 0; column < rows.headers().size(); ++column) {
            if (const auto what = setting_name(name, rows.headers()[column])) {
                columns.emplace_back(column, words_.of(*what));
            }
        }
        const Word gpus = words_.of("gpus");
        for (const Row& row : rows.rows()) {
            const auto place = place_of(row);
            if (!place || ((name == "links" || name == "cables") && !node_.places[*place].is_up)) {
                continue;
            }
            for (const auto& [column, what] : columns) {
                if (row.at(column) != unknown_field) {
                    node_.settings.push_back({*place, what, words_.of(row.at(column))});
                } else if (what == gpus && row["GTS"] != unknown_field) {
                    set(*place, "gpus", "none");
                }
            }
        }
    }

    // Any gap makes all rises uncertain, so over a span they are compared for as much as was seen.
    void add_errors(bool is_over_span) {
        for (Place& place : node_.places) {
            place.is_counted = texts_.contains("errors");
        }
        for (const Row& row : table("errors").rows()) {
            const auto place = place_of(row);
            const std::string_view kind = row["KIND"];
            if (!place || kind == "teardown") {
                continue;
            }
            if (row["COUNTER"] == unknown_field) {
                node_.places[*place].is_counted &= is_over_span;
                continue;
            }
            auto count = row.number(is_over_span ? "RISE" : "VALUE");
            if (is_over_span && !count && row["SATURATED"] == "yes") {
                node_.findings.push_back({*place, words_.of(row["COUNTER"]), words_.of("saturated")});
            } else if (is_over_span) {
                count = count.value_or(0);
            }
            measure(*place, row["COUNTER"],
                    kind == "link" || kind == "pcie" ? Quantity::damage : Quantity::loss, count);
        }
    }

    void add_totals(const TextTable& ethernet) {
        for (const Row& row : ethernet.rows()) {
            if (const auto place = place_of(row)) {
                measure(*place, "crc_errors", Quantity::damage, row.number("CRC_ERRORS"));
                measure(*place, "carrier_downs", Quantity::damage, row.number("CARRIER_DOWNS"));
                measure(*place, "discards", Quantity::loss, row.number("DISCARDS"));
            }
        }
        for (const Row& row : table("traffic").rows()) {
            if (const auto place = place_of(row)) {
                node_.places[*place].exposure =
                    row.number("RX_PACKETS").value_or(0) + row.number("TX_PACKETS").value_or(0);
            }
        }
    }

    void add_span() {
        const TextTable& when = table("when");
        const Covered span = node_.span.emplace(covered_in(when));
        double missing = when.rows().front().number("MISSING_S").value_or(0);
        const double pause = span.seconds() / std::max(span.samples - 1, 1.0) + missing;
        node_.longest_pause = std::chrono::duration_cast<Duration>(
            std::chrono::duration<double>(std::max(0.0, std::min(pause, span.seconds()))));
        for (Place& place : node_.places) {
            place.exposure = span.samples;
        }
        for (const Row& row : table("cut_short").rows()) {
            missing = std::max(missing, row.number("SECONDS").value_or(0));
        }
        measure(0, "unrecorded_s", Quantity::unrecorded, missing);
        for (const Row& row : table("job_end").rows()) {
            node_.job_end = onset_in(row);
        }
    }

    // Another card may have taken the name of one that has gone.
    std::optional<PlaceIndex> place_by_address(const Row& row) {
        const std::string_view pci = row["PCI"];
        const auto named = pci == unknown_field && row["DEV"] == unknown_field ? 0 : place_of(row);
        const Word address = words_.of(pci);
        if (pci == unknown_field || (named && node_.places[*named].pci == address)) {
            return named;
        }
        const Word port = words_.of(node_.boards.contains(address) ? row["PORT"] : unknown_field);
        for (PlaceIndex at = 0; at < node_.places.size(); ++at) {
            if (node_.places[at].pci == address && node_.places[at].port == port) {
                return at;
            }
        }
        return node_.boards.contains(address)
                   ? std::nullopt
                   : std::optional(add_place(pci, pci, pci, row["DEV"], unknown_field));
    }

    void add_falls() {
        for (const Row& row : table("falls").rows()) {
            if (const auto place = place_by_address(row)) {
                const Onset onset = onset_in(row);
                Onset& first = node_.falls.emplace(*place, onset).first->second;
                first = onset.by < first.by ? onset : first;
                node_.ending = *place == 0 ? row["HOW"] : node_.ending;
            }
        }
    }

    // What has fallen has said enough.
    [[nodiscard]] std::optional<PlaceIndex> working_port(const Row& row) const {
        const auto place = place_of(row);
        return place && node_.places[*place].is_up && !node_.falls.contains(*place) && node_.ending.empty()
                   ? place
                   : std::nullopt;
    }

    // Some drivers count only packets.
    void add_rates() {
        for (const Row& row : table("traffic").rows()) {
            const auto place = working_port(row);
            for (const std::string way : {"RX", "TX"}) {
                if (const auto bytes = row.number(way + "_BYTES_PER_S"); place && bytes) {
                    measure(*place, text::lower_case(way) + "_gbps", Quantity::throughput,
                            *bytes / bytes_in_gigabit);
                } else if (place) {
                    measure(*place, text::lower_case(way) + "_packets_per_s", Quantity::packets,
                            row.number(way + "_PACKETS_PER_S"));
                }
            }
        }
    }

    void add_waits() {
        const double seconds = node_.span.value_or(Covered()).seconds();
        const TextTable& first = table("first_waits");
        for (const Row& row : table("last_waits").rows()) {
            const auto place = working_port(row);
            const auto same =
                std::ranges::find_if(first.rows(), [&](const Row& each) { return place_of(each) == place; });
            if (!place || same == first.rows().end() || seconds <= 0) {
                continue;
            }
            const auto before = same->number("VALUE");
            const auto value = row.number("VALUE");
            if (before && value && *value >= *before && *value != where_waits_stop) {
                measure(*place, "wait_per_s", Quantity::waits, (*value - *before) / seconds);
            }
        }
    }

    void add_findings() {
        for (const Row& row : table("health").rows()) {
            if (const auto place = place_by_address(row)) {
                const auto since = row.time("SINCE");
                node_.findings.push_back({*place, words_.of(row["CHECK"]), words_.of(row["SEVERITY"]),
                                          node_.span && since > node_.span->from ? since : std::nullopt});
            }
        }
    }

    Tables texts_;
    std::deque<TextTable> tables_;  // the texts that have been parsed
    Words& words_;
    Node node_;
    std::unordered_map<std::string, PlaceIndex> named_;  // by "DEV PORT"
};

}  // namespace

Node node_of(Tables tables, Words& words) {
    return NodeReader(std::move(tables), words).read();
}

}  // namespace rdmafs::compare
