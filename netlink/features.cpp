#include "netlink/features.hpp"

#include "netlink/devices.hpp"
#include "netlink/session.hpp"

namespace rdmafs::netlink {
namespace {

// A kernel that understands the request gets as far as missing the object.
bool looks_up(Session& session, Message request, Attr id) {
    return session.errno_for(request.put(id, ObjectId{~0U})) != EINVAL;
}

}  // namespace

Features probe_features(Session& session, std::optional<DeviceIndex> any_device) {
    Features features{
        .qps = session.can_dump(Command::res_qp_get),
        .basic_objects = session.can_dump(Command::res_cm_id_get),
        .contexts = session.can_dump(Command::res_ctx_get),
        .srqs = session.can_dump(Command::res_srq_get),
        .statistics = session.can_dump(Command::stat_get),
        .frmr_pools = session.can_dump(Command::frmr_pools_get),
    };
    features.mr_statistics = features.statistics;
    if (any_device) {
        features.object_ids = looks_up(session, Message(Command::res_pd_get, *any_device), Attr::res_pdn);
        features.mr_statistics = looks_up(
            session,
            Message(Command::stat_get, *any_device).put(Attr::stat_res, std::uint32_t{raw(Attr::res_mr)}),
            Attr::res_mrn);
        // The removal of the device would have looked like an old kernel.
        query_device_name(session, *any_device);
    }
    return features;
}

}  // namespace rdmafs::netlink
