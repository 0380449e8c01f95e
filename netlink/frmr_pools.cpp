#include "netlink/frmr_pools.hpp"

#include <map>

#include "netlink/session.hpp"

namespace rdmafs::netlink {
namespace {

FrmrPool decode_pool(const Attributes& row) {
    const Attributes key = row.nested(Attr::frmr_pool_key);
    return {
        .key = {.address_translation = key.required<Switch>(Attr::frmr_pool_key_ats),
                .access_flags = key.required<std::uint32_t>(Attr::frmr_pool_key_access_flags),
                .vendor_key = key.required<std::uint64_t>(Attr::frmr_pool_key_vendor_key),
                .kernel_vendor_key = key.get<std::uint64_t>(Attr::frmr_pool_key_kernel_vendor_key),
                .dma_blocks = key.required<std::uint64_t>(Attr::frmr_pool_key_num_dma_blocks)},
        .queued = row.get<std::uint32_t>(Attr::frmr_pool_queue_handles),
        .in_use = row.get<std::uint64_t>(Attr::frmr_pool_in_use),
        .most_in_use = row.get<std::uint64_t>(Attr::frmr_pool_max_in_use),
        .pinned = row.get<std::uint32_t>(Attr::frmr_pool_pinned_handles),
    };
}

}  // namespace

// The dump resumes by position. A pool lasts as long as its device, so none is skipped, and no census
// is needed; but a new one makes the dump repeat a row.
std::vector<FrmrPool> query_frmr_pools(Session& session, DeviceIndex device) {
    std::map<FrmrPool::Key, FrmrPool> pools;
    auto dump = session.dump(Message(Command::frmr_pools_get, device).put(Attr::driver_details, Switch::on));
    while (const auto payload = dump.next()) {
        Attributes(*payload).each(Attr::frmr_pools, Attr::frmr_pool_entry, [&](const Attributes& row) {
            const FrmrPool pool = decode_pool(row);
            pools.emplace(pool.key, pool);
        });
    }
    return values_of(std::move(pools));
}

}  // namespace rdmafs::netlink
