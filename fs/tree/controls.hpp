#pragma once

#include "fs/tree/node.hpp"

// Writes: who may make them, and what they do. Each is logged, with the kernel's verdict.
namespace rdmafs::tree::control {

struct Caller {
    uid_t user = 0;
    ThreadId thread{};  // 0 if it is outside our pid namespace
};

// Both throw EPERM unless the kernel would let the caller itself make the change. The caller sleeps in
// its request until we reply, so its id cannot pass to another thread while the verdict matters.
void authorise_opening(View& view, const Node& file, const Caller& caller);
void write(View& view, const Node& file, const Caller& caller, std::string_view written);

void set_counter_mode(View& view, const Place& place, std::string_view written);
void change_binding(View& view, const Place& place, std::string_view written);
void switch_optional_counter(View& view, const Place& place, std::string_view written);
void write_sysfs(View& view, const Place& place, std::string_view written);

}  // namespace rdmafs::tree::control
