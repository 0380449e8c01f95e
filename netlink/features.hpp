#pragma once

#include <optional>

#include "netlink/types.hpp"

namespace rdmafs {

// What this kernel can do. It is probed, because distributions backport.
struct Features {
    bool qps = false;            // and the resource summary
    bool basic_objects = false;  // CM ids, CQs, MRs and PDs
    bool contexts = false;
    bool srqs = false;
    bool statistics = false;
    bool mr_statistics = false;
    bool frmr_pools = false;
    bool object_ids = false;  // dumps go in id order, and an object can be asked for by id
};

namespace netlink {

class Session;

// Two features show only on a device; without one they make no difference. No driver is called.
Features probe_features(Session& session, std::optional<DeviceIndex> any_device);

}  // namespace netlink
}  // namespace rdmafs
