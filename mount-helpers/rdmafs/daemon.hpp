#pragma once

#include <functional>

#include "mount-helpers/common/command_line.hpp"
#include "mount-helpers/common/open_host.hpp"

namespace rdmafs {

using HostOpener = std::function<Host(const MountOptions&)>;

// All of rdmafs and mount.rdmafs, told apart by the program's name. Returns the exit status.
int run_daemon(const std::string& program, const Arguments& arguments,
               const HostOpener& open_its_host = open_host);

}  // namespace rdmafs
