#include "formatters/addresses.hpp"
#include "formatters/escape.hpp"
#include "formatters/numbers.hpp"
#include "formatters/reports.hpp"

namespace rdmafs::text {

std::string cm_table(const Inventory<CmId>& inventory, const NetdevFinder& netdevs) {
    Grid grid({3, 8, 3, 5, 52, 52, 5, 3, 8});
    const auto word = [&](std::string_view text) {
        grid.text() += text;
        grid.end_field();
    };
    const auto number = [&](std::uint64_t value) {
        append_number(grid.text(), value);
        grid.end_field();
    };
    const auto address = [&](const SocketAddress& value) {
        append_classic_endpoint(grid.text(), value);
        grid.end_field();
    };

    for (const std::string_view header : {"TP", "DEV", "PO", "NDEV", "SRC", "DST", "PS", "ST", "QPN"}) {
        word(header);
    }
    for (const auto& [device, ids] : inventory) {
        const std::string name = field(device->name);
        for (const CmId& id : ids) {
            number(id.port ? raw(device->node_type.value_or(NodeType{0})) : 0);
            word(name);
            number(raw(id.port.value_or(PortNumber{0})));
            if (const auto netdev = netdevs.find(device->index, id)) {
                append_field(grid.text(), *netdev);
            }
            grid.end_field();
            address(id.source);
            address(id.destination);
            number(raw(id.port_space));
            number(raw(id.state));
            number(raw(id.qpn.value_or(Qpn{0})));
        }
    }
    return grid.finish();
}

}  // namespace rdmafs::text
