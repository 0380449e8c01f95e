#pragma once

#include "fs/tree/node.hpp"

// Who may write. Each write is logged, with the kernel's verdict.
namespace rdmafs::tree {

struct Caller {
    uid_t user = 0;
    ThreadId thread{};  // 0 if it is outside our pid namespace
};

// Both throw EPERM unless the kernel would let the caller itself make the change. The caller sleeps in
// its request until we reply, so its id cannot pass to another thread while the verdict matters.
void authorise_opening(View& view, const Node& file, const Caller& caller);
void write(View& view, const Node& file, const Caller& caller, std::string_view written);

}  // namespace rdmafs::tree
