#pragma once

#include "mount-helpers/common/command_line.hpp"

namespace rdmafs {

// Moves this process into a new mount namespace, where /proc has rdma_cm and /sys/class/infiniband is
// the tree's. The servers behind both stay outside it, and are no children of ours. When the last
// process has left the namespace, the kernel unmounts them and they end: nothing has to clean up.
void enter_rdma_namespace(const RunInvocation& invocation);

}  // namespace rdmafs
