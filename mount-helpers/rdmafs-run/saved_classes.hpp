#pragma once

#include <map>
#include <string>

namespace rdmafs {

// By a directory below /sys, and then by name: the text of the link that should stand there.
using SysfsLinks = std::map<std::string, std::map<std::string, std::string>>;

// What stands in for this machine's classes and PCI bus, for the saved host that is mounted on `tree`.
// Programs take a device's PCI address from the text of its link, so each link leads by way of it.
SysfsLinks links_to_saved_host(const std::string& tree);

}  // namespace rdmafs
