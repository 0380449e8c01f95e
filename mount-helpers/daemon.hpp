#pragma once

#include <functional>

#include "mount-helpers/command_line.hpp"

namespace rdmafs {

using HostOpener = std::function<Host(const MountOptions&)>;

// All of rdmafs and mount.rdmafs, told apart by the program's name. Returns the exit status.
int run_daemon(const std::string& program, const Arguments& arguments,
               const HostOpener& open_host = &MountOptions::open_host);

}  // namespace rdmafs
