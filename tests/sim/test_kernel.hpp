#pragma once

#include <functional>
#include <memory>

#include "fs/host/demo/demo.hpp"
#include "fs/host/host.hpp"

namespace rdmafs::sim {

enum class Release { v4_18, v5_4, v5_15, v6_12, v7_3, future };

// The demo's kernel, with the knobs that only tests turn.
struct TestKernel : Kernel {
    Release release = Release::v7_3;  // which kernel to answer as
    // Runs under the lock before each dump chunk and each send, where a real kernel lets others in.
    std::function<void(Kernel&)> meanwhile = [](Kernel&) {};
};

std::shared_ptr<TestKernel> test_kernel();

// These heed the knobs, whenever they are turned.
netlink::Connector connector(const std::shared_ptr<TestKernel>& kernel);
Host demo_host(const std::shared_ptr<TestKernel>& kernel);

}  // namespace rdmafs::sim
