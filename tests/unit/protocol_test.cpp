// Compiling this file is the test: our numbers are the kernel's, as far as this machine's header goes.
#include "netlink/protocol.hpp"

#include <rdma/rdma_netlink.h>

// The header's names are enumerators, which the preprocessor cannot ask about, but a template can.
// An older header may lack a name only if its enumeration ends before our number.
#define SAME_NUMBER(ours, theirs, end)                                              \
    static_assert([]<class Enumeration>(Enumeration limit) {                        \
        if constexpr (requires { Enumeration::theirs; }) {                          \
            return static_cast<int>(Enumeration::theirs) == static_cast<int>(ours); \
        } else {                                                                    \
            return static_cast<int>(limit) <= static_cast<int>(ours);               \
        }                                                                           \
    }(end))
#define SAME_COMMAND(ours, theirs) SAME_NUMBER(Command::ours, theirs, RDMA_NLDEV_NUM_OPS)
#define SAME_ATTR(ours, theirs) SAME_NUMBER(Attr::ours, theirs, RDMA_NLDEV_ATTR_MAX)

namespace rdmafs::netlink {

static_assert(message_type(Command::get) == RDMA_NL_GET_TYPE(RDMA_NL_NLDEV, RDMA_NLDEV_CMD_GET));

SAME_COMMAND(get, RDMA_NLDEV_CMD_GET);
SAME_COMMAND(port_get, RDMA_NLDEV_CMD_PORT_GET);
SAME_COMMAND(res_get, RDMA_NLDEV_CMD_RES_GET);
SAME_COMMAND(res_qp_get, RDMA_NLDEV_CMD_RES_QP_GET);
SAME_COMMAND(res_cm_id_get, RDMA_NLDEV_CMD_RES_CM_ID_GET);
SAME_COMMAND(res_cq_get, RDMA_NLDEV_CMD_RES_CQ_GET);
SAME_COMMAND(res_mr_get, RDMA_NLDEV_CMD_RES_MR_GET);
SAME_COMMAND(res_pd_get, RDMA_NLDEV_CMD_RES_PD_GET);
SAME_COMMAND(stat_set, RDMA_NLDEV_CMD_STAT_SET);
SAME_COMMAND(stat_get, RDMA_NLDEV_CMD_STAT_GET);
SAME_COMMAND(stat_del, RDMA_NLDEV_CMD_STAT_DEL);
SAME_COMMAND(res_ctx_get, RDMA_NLDEV_CMD_RES_CTX_GET);
SAME_COMMAND(res_srq_get, RDMA_NLDEV_CMD_RES_SRQ_GET);
SAME_COMMAND(stat_get_status, RDMA_NLDEV_CMD_STAT_GET_STATUS);
SAME_COMMAND(frmr_pools_get, RDMA_NLDEV_CMD_FRMR_POOLS_GET);
// Linux 4.18 leaves this number unused.
SAME_NUMBER(Command::sys_get, RDMA_NLDEV_CMD_SYS_GET, RDMA_NLDEV_CMD_GET);

SAME_ATTR(pad, RDMA_NLDEV_ATTR_PAD);
SAME_ATTR(dev_index, RDMA_NLDEV_ATTR_DEV_INDEX);
SAME_ATTR(dev_name, RDMA_NLDEV_ATTR_DEV_NAME);
SAME_ATTR(port_index, RDMA_NLDEV_ATTR_PORT_INDEX);
SAME_ATTR(cap_flags, RDMA_NLDEV_ATTR_CAP_FLAGS);
SAME_ATTR(fw_version, RDMA_NLDEV_ATTR_FW_VERSION);
SAME_ATTR(node_guid, RDMA_NLDEV_ATTR_NODE_GUID);
SAME_ATTR(sys_image_guid, RDMA_NLDEV_ATTR_SYS_IMAGE_GUID);
SAME_ATTR(subnet_prefix, RDMA_NLDEV_ATTR_SUBNET_PREFIX);
SAME_ATTR(lid, RDMA_NLDEV_ATTR_LID);
SAME_ATTR(sm_lid, RDMA_NLDEV_ATTR_SM_LID);
SAME_ATTR(lmc, RDMA_NLDEV_ATTR_LMC);
SAME_ATTR(port_state, RDMA_NLDEV_ATTR_PORT_STATE);
SAME_ATTR(port_phys_state, RDMA_NLDEV_ATTR_PORT_PHYS_STATE);
SAME_ATTR(dev_node_type, RDMA_NLDEV_ATTR_DEV_NODE_TYPE);
SAME_ATTR(res_summary, RDMA_NLDEV_ATTR_RES_SUMMARY);
SAME_ATTR(res_summary_entry, RDMA_NLDEV_ATTR_RES_SUMMARY_ENTRY);
SAME_ATTR(res_summary_entry_name, RDMA_NLDEV_ATTR_RES_SUMMARY_ENTRY_NAME);
SAME_ATTR(res_summary_entry_curr, RDMA_NLDEV_ATTR_RES_SUMMARY_ENTRY_CURR);
SAME_ATTR(res_qp, RDMA_NLDEV_ATTR_RES_QP);
SAME_ATTR(res_qp_entry, RDMA_NLDEV_ATTR_RES_QP_ENTRY);
SAME_ATTR(res_lqpn, RDMA_NLDEV_ATTR_RES_LQPN);
SAME_ATTR(res_rqpn, RDMA_NLDEV_ATTR_RES_RQPN);
SAME_ATTR(res_rq_psn, RDMA_NLDEV_ATTR_RES_RQ_PSN);
SAME_ATTR(res_sq_psn, RDMA_NLDEV_ATTR_RES_SQ_PSN);
SAME_ATTR(res_path_mig_state, RDMA_NLDEV_ATTR_RES_PATH_MIG_STATE);
SAME_ATTR(res_type, RDMA_NLDEV_ATTR_RES_TYPE);
SAME_ATTR(res_state, RDMA_NLDEV_ATTR_RES_STATE);
SAME_ATTR(res_pid, RDMA_NLDEV_ATTR_RES_PID);
SAME_ATTR(res_kern_name, RDMA_NLDEV_ATTR_RES_KERN_NAME);
SAME_ATTR(res_cm_id, RDMA_NLDEV_ATTR_RES_CM_ID);
SAME_ATTR(res_cm_id_entry, RDMA_NLDEV_ATTR_RES_CM_ID_ENTRY);
SAME_ATTR(res_ps, RDMA_NLDEV_ATTR_RES_PS);
SAME_ATTR(res_src_addr, RDMA_NLDEV_ATTR_RES_SRC_ADDR);
SAME_ATTR(res_dst_addr, RDMA_NLDEV_ATTR_RES_DST_ADDR);
SAME_ATTR(res_cq, RDMA_NLDEV_ATTR_RES_CQ);
SAME_ATTR(res_cq_entry, RDMA_NLDEV_ATTR_RES_CQ_ENTRY);
SAME_ATTR(res_cqe, RDMA_NLDEV_ATTR_RES_CQE);
SAME_ATTR(res_usecnt, RDMA_NLDEV_ATTR_RES_USECNT);
SAME_ATTR(res_poll_ctx, RDMA_NLDEV_ATTR_RES_POLL_CTX);
SAME_ATTR(res_mr, RDMA_NLDEV_ATTR_RES_MR);
SAME_ATTR(res_mr_entry, RDMA_NLDEV_ATTR_RES_MR_ENTRY);
SAME_ATTR(res_rkey, RDMA_NLDEV_ATTR_RES_RKEY);
SAME_ATTR(res_mrlen, RDMA_NLDEV_ATTR_RES_MRLEN);
SAME_ATTR(res_pd, RDMA_NLDEV_ATTR_RES_PD);
SAME_ATTR(res_pd_entry, RDMA_NLDEV_ATTR_RES_PD_ENTRY);
SAME_ATTR(ndev_index, RDMA_NLDEV_ATTR_NDEV_INDEX);
SAME_ATTR(ndev_name, RDMA_NLDEV_ATTR_NDEV_NAME);
SAME_ATTR(driver, RDMA_NLDEV_ATTR_DRIVER);
SAME_ATTR(driver_string, RDMA_NLDEV_ATTR_DRIVER_STRING);
SAME_ATTR(driver_print_type, RDMA_NLDEV_ATTR_DRIVER_PRINT_TYPE);
SAME_ATTR(driver_s32, RDMA_NLDEV_ATTR_DRIVER_S32);
SAME_ATTR(driver_u32, RDMA_NLDEV_ATTR_DRIVER_U32);
SAME_ATTR(driver_s64, RDMA_NLDEV_ATTR_DRIVER_S64);
SAME_ATTR(driver_u64, RDMA_NLDEV_ATTR_DRIVER_U64);
SAME_ATTR(res_pdn, RDMA_NLDEV_ATTR_RES_PDN);
SAME_ATTR(res_cqn, RDMA_NLDEV_ATTR_RES_CQN);
SAME_ATTR(res_mrn, RDMA_NLDEV_ATTR_RES_MRN);
SAME_ATTR(res_cm_idn, RDMA_NLDEV_ATTR_RES_CM_IDN);
SAME_ATTR(res_ctxn, RDMA_NLDEV_ATTR_RES_CTXN);
SAME_ATTR(sys_netns_mode, RDMA_NLDEV_SYS_ATTR_NETNS_MODE);
SAME_ATTR(dev_protocol, RDMA_NLDEV_ATTR_DEV_PROTOCOL);
SAME_ATTR(stat_mode, RDMA_NLDEV_ATTR_STAT_MODE);
SAME_ATTR(stat_res, RDMA_NLDEV_ATTR_STAT_RES);
SAME_ATTR(stat_auto_mode_mask, RDMA_NLDEV_ATTR_STAT_AUTO_MODE_MASK);
SAME_ATTR(stat_counter, RDMA_NLDEV_ATTR_STAT_COUNTER);
SAME_ATTR(stat_counter_entry, RDMA_NLDEV_ATTR_STAT_COUNTER_ENTRY);
SAME_ATTR(stat_counter_id, RDMA_NLDEV_ATTR_STAT_COUNTER_ID);
SAME_ATTR(stat_hwcounters, RDMA_NLDEV_ATTR_STAT_HWCOUNTERS);
SAME_ATTR(stat_hwcounter_entry, RDMA_NLDEV_ATTR_STAT_HWCOUNTER_ENTRY);
SAME_ATTR(stat_hwcounter_entry_name, RDMA_NLDEV_ATTR_STAT_HWCOUNTER_ENTRY_NAME);
SAME_ATTR(stat_hwcounter_entry_value, RDMA_NLDEV_ATTR_STAT_HWCOUNTER_ENTRY_VALUE);
SAME_ATTR(dev_dim, RDMA_NLDEV_ATTR_DEV_DIM);
SAME_ATTR(res_ctx, RDMA_NLDEV_ATTR_RES_CTX);
SAME_ATTR(res_ctx_entry, RDMA_NLDEV_ATTR_RES_CTX_ENTRY);
SAME_ATTR(res_srq, RDMA_NLDEV_ATTR_RES_SRQ);
SAME_ATTR(res_srq_entry, RDMA_NLDEV_ATTR_RES_SRQ_ENTRY);
SAME_ATTR(res_srqn, RDMA_NLDEV_ATTR_RES_SRQN);
SAME_ATTR(min_range, RDMA_NLDEV_ATTR_MIN_RANGE);
SAME_ATTR(max_range, RDMA_NLDEV_ATTR_MAX_RANGE);
SAME_ATTR(sys_copy_on_fork, RDMA_NLDEV_SYS_ATTR_COPY_ON_FORK);
SAME_ATTR(stat_hwcounter_index, RDMA_NLDEV_ATTR_STAT_HWCOUNTER_INDEX);
SAME_ATTR(stat_hwcounter_dynamic, RDMA_NLDEV_ATTR_STAT_HWCOUNTER_DYNAMIC);
SAME_ATTR(sys_privileged_qkey_mode, RDMA_NLDEV_SYS_ATTR_PRIVILEGED_QKEY_MODE);
SAME_ATTR(driver_details, RDMA_NLDEV_ATTR_DRIVER_DETAILS);
SAME_ATTR(res_subtype, RDMA_NLDEV_ATTR_RES_SUBTYPE);
SAME_ATTR(dev_type, RDMA_NLDEV_ATTR_DEV_TYPE);
SAME_ATTR(parent_name, RDMA_NLDEV_ATTR_PARENT_NAME);
SAME_ATTR(name_assign_type, RDMA_NLDEV_ATTR_NAME_ASSIGN_TYPE);
SAME_ATTR(sys_monitor_mode, RDMA_NLDEV_SYS_ATTR_MONITOR_MODE);
SAME_ATTR(frmr_pools, RDMA_NLDEV_ATTR_FRMR_POOLS);
SAME_ATTR(frmr_pool_entry, RDMA_NLDEV_ATTR_FRMR_POOL_ENTRY);
SAME_ATTR(frmr_pool_key, RDMA_NLDEV_ATTR_FRMR_POOL_KEY);
SAME_ATTR(frmr_pool_key_ats, RDMA_NLDEV_ATTR_FRMR_POOL_KEY_ATS);
SAME_ATTR(frmr_pool_key_access_flags, RDMA_NLDEV_ATTR_FRMR_POOL_KEY_ACCESS_FLAGS);
SAME_ATTR(frmr_pool_key_vendor_key, RDMA_NLDEV_ATTR_FRMR_POOL_KEY_VENDOR_KEY);
SAME_ATTR(frmr_pool_key_num_dma_blocks, RDMA_NLDEV_ATTR_FRMR_POOL_KEY_NUM_DMA_BLOCKS);
SAME_ATTR(frmr_pool_queue_handles, RDMA_NLDEV_ATTR_FRMR_POOL_QUEUE_HANDLES);
SAME_ATTR(frmr_pool_max_in_use, RDMA_NLDEV_ATTR_FRMR_POOL_MAX_IN_USE);
SAME_ATTR(frmr_pool_in_use, RDMA_NLDEV_ATTR_FRMR_POOL_IN_USE);
SAME_ATTR(frmr_pool_pinned_handles, RDMA_NLDEV_ATTR_FRMR_POOL_PINNED_HANDLES);
SAME_ATTR(frmr_pool_key_kernel_vendor_key, RDMA_NLDEV_ATTR_FRMR_POOL_KEY_KERNEL_VENDOR_KEY);
SAME_ATTR(res_summary_entry_max, RDMA_NLDEV_ATTR_RES_SUMMARY_ENTRY_MAX);

}  // namespace rdmafs::netlink
