#pragma once

#include "formatters/rows/links.hpp"
#include "fs/reports/engine.hpp"

// Ports and their addresses, from netlink and sysfs together. What fails is left absent.
namespace rdmafs::report {

std::optional<Guid> node_guid(Request& request, const Device& device);
Fabric fabric_of(Request& request, const Device& device, PortNumber port);
// Of an Ethernet port; nothing for any other.
std::optional<std::string> netdev_of(Request& request, const Device& device, PortNumber port);

// A representor's rate is that of its uplink, and costs a firmware command.
enum class Rates { of_all, not_of_representors };

// State and rate alone.
Link link_status(Request& request, const Device& device, PortNumber port, bool with_rate = true);
// Gives that to the history. Returns whether the port has fallen since it was last seen.
bool note_link(Request& request, const Link& link);
// A device without ports has one row too.
std::vector<Link> device_links(Request& request, const Device& device, Rates rates);

std::vector<Link> links(Request& request);
std::vector<PortGids> gids(Request& request);

// A rate is asked for only when the port is known not to be down, which takes another run of the step. This
// starts on those of the ports that were active at the last verdict.
void ask_ahead_for_rates(Request& request, const Device& device);

}  // namespace rdmafs::report
