#pragma once

#include <unistd.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>

// The numbers of the kernel's rdma_netlink.h. They are repeated here because the headers on a build
// machine are often older than the kernel that the daemon meets.
namespace rdmafs::netlink {

enum class Command : std::uint16_t {
    get = 1,
    port_get = 5,
    sys_get = 6,
    res_get = 9,
    res_qp_get = 10,
    res_cm_id_get = 11,
    res_cq_get = 12,
    res_mr_get = 13,
    res_pd_get = 14,
    stat_set = 16,
    stat_get = 17,
    stat_del = 18,
    res_ctx_get = 22,
    res_srq_get = 23,
    stat_get_status = 24,
    frmr_pools_get = 29,
};

enum class Attr : std::uint16_t {
    pad = 0,
    dev_index = 1,
    dev_name = 2,
    port_index = 3,
    cap_flags = 4,
    fw_version = 5,
    node_guid = 6,
    sys_image_guid = 7,
    subnet_prefix = 8,
    lid = 9,
    sm_lid = 10,
    lmc = 11,
    port_state = 12,
    port_phys_state = 13,
    dev_node_type = 14,
    res_summary = 15,
    res_summary_entry = 16,
    res_summary_entry_name = 17,
    res_summary_entry_curr = 18,
    res_qp = 19,
    res_qp_entry = 20,
    res_lqpn = 21,
    res_rqpn = 22,
    res_rq_psn = 23,
    res_sq_psn = 24,
    res_path_mig_state = 25,
    res_type = 26,
    res_state = 27,
    res_pid = 28,
    res_kern_name = 29,
    res_cm_id = 30,
    res_cm_id_entry = 31,
    res_ps = 32,
    res_src_addr = 33,
    res_dst_addr = 34,
    res_cq = 35,
    res_cq_entry = 36,
    res_cqe = 37,
    res_usecnt = 38,
    res_poll_ctx = 39,
    res_mr = 40,
    res_mr_entry = 41,
    res_rkey = 42,
    res_mrlen = 45,
    res_pd = 46,
    res_pd_entry = 47,
    ndev_index = 50,
    ndev_name = 51,
    driver = 52,
    driver_string = 54,
    driver_print_type = 55,
    driver_s32 = 56,
    driver_u32 = 57,
    driver_s64 = 58,
    driver_u64 = 59,
    res_pdn = 60,
    res_cqn = 61,
    res_mrn = 62,
    res_cm_idn = 63,
    res_ctxn = 64,
    sys_netns_mode = 66,
    dev_protocol = 67,
    stat_mode = 74,
    stat_res = 75,
    stat_auto_mode_mask = 76,
    stat_counter = 77,
    stat_counter_entry = 78,
    stat_counter_id = 79,
    stat_hwcounters = 80,
    stat_hwcounter_entry = 81,
    stat_hwcounter_entry_name = 82,
    stat_hwcounter_entry_value = 83,
    dev_dim = 84,
    res_ctx = 86,
    res_ctx_entry = 87,
    res_srq = 88,
    res_srq_entry = 89,
    res_srqn = 90,
    min_range = 91,
    max_range = 92,
    sys_copy_on_fork = 93,
    stat_hwcounter_index = 94,
    stat_hwcounter_dynamic = 95,
    sys_privileged_qkey_mode = 96,
    driver_details = 97,
    res_subtype = 98,
    dev_type = 99,
    parent_name = 100,
    name_assign_type = 101,
    sys_monitor_mode = 103,
    stat_opcounter_enabled = 104,
    frmr_pools = 105,
    frmr_pool_entry = 106,
    frmr_pool_key = 107,
    frmr_pool_key_ats = 108,
    frmr_pool_key_access_flags = 109,
    frmr_pool_key_vendor_key = 110,
    frmr_pool_key_num_dma_blocks = 111,
    frmr_pool_queue_handles = 112,
    frmr_pool_max_in_use = 113,
    frmr_pool_in_use = 114,
    frmr_pool_pinned_handles = 116,
    frmr_pool_key_kernel_vendor_key = 117,
    res_summary_entry_max = 118,
};

// Attributes from here on are unknown to us, and skipped.
inline constexpr std::size_t attr_limit = 119;

// The kernel fills dump chunks up to the largest buffer that a socket has received into, up to this.
inline constexpr std::size_t full_chunk = std::size_t{32} * 1024;

// However small that buffer, a chunk may take this much. So does any chunk when memory is short.
inline std::size_t smallest_chunk() {
    return std::min(static_cast<std::size_t>(getpagesize()), std::size_t{8} * 1024);
}

constexpr std::uint16_t message_type(Command command) {
    constexpr unsigned nldev_client = 5U << 10U;
    return static_cast<std::uint16_t>(nldev_client + static_cast<unsigned>(command));
}

}  // namespace rdmafs::netlink
