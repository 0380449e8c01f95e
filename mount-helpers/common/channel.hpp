#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "netlink/posix/clock.hpp"
#include "netlink/posix/unique_fd.hpp"

// Messages on a stream socket between two of our processes. Each call throws if the other has gone.
namespace rdmafs::channel {

// Forks a child that does this work and nothing else, and does not outlive this process.
pid_t in_child(const std::function<void()>& work);

// Makes the calls below throw if the other process stands still for so long.
void limit_waits(int socket, Duration patience);

void send(int socket, std::string_view message);
std::string receive(int socket);

// -1 is received as an empty descriptor.
void send_descriptor(int socket, int descriptor);
UniqueFd receive_descriptor(int socket);

}  // namespace rdmafs::channel
