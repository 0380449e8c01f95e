#pragma once

#include <functional>

#include "fs/state/host/host.hpp"
#include "mount-helpers/command_line.hpp"

namespace rdmafs {

// The kernel, the demo or a saved tree.
Host open_host(const MountOptions& options);

using HostOpener = std::function<Host(const MountOptions&)>;

// All of rdmafs and mount.rdmafs, told apart by the program's name. Returns the exit status.
int run_daemon(const std::string& program, const Arguments& arguments,
               const HostOpener& open_its_host = open_host);

}  // namespace rdmafs
