#pragma once

#include <string_view>

// What it takes to become a daemon.
namespace rdmafs {

// Opens /dev/null for any standard stream that is closed, so that no other file takes its number.
void fill_standard_streams(int flags);

// Leaves the terminal and the working directory, and lets go of every descriptor that was inherited,
// so that nobody waits on a pipe for our sake.
void leave_the_caller();

// Returns in a new process, once init or the service manager has adopted it.
void become_orphan();

// Tells systemd, if it asked to be told, such news as "READY=1".
void notify_service_manager(std::string_view news);

// One line on standard error.
void tell_user(std::string_view program, std::string_view message);

}  // namespace rdmafs
