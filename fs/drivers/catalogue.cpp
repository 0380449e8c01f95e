#include "fs/drivers/catalogue.hpp"

// From the drivers of Linux 7.3, with the names of older kernels and of vendors' own drivers.
namespace rdmafs::drivers {
namespace {

namespace is {

constexpr Meaning count{};
constexpr Meaning gauge{.gauge = true};
constexpr Meaning link{.error = ErrorKind::link};
constexpr Meaning drop{.error = ErrorKind::drop};
constexpr Meaning retry{.error = ErrorKind::retry};
constexpr Meaning fatal{.error = ErrorKind::fatal};
constexpr Meaning teardown{.error = ErrorKind::teardown};
constexpr Meaning ack_timeout{.error = ErrorKind::retry, .symptom = Symptom::ack_timeout};
constexpr Meaning retries_exhausted{.error = ErrorKind::fatal, .symptom = Symptom::retries_exhausted};

constexpr Meaning lost_command{.error = ErrorKind::fatal, .symptom = Symptom::lost_command};
}  // namespace is

constexpr Meaning in_bits(unsigned bits, Meaning meaning) {
    meaning.bits = bits;
    return meaning;
}

using enum EthernetTotal;

// Where counters' names fit two drivers equally well, the earlier is taken.
// clang-format off
std::vector<Driver> all_drivers() { return {
    {
        .traits = {.name = "mlx5", .has_representors = true, .always_has_device = true},
        .bound_to = "mlx5_core mlx5_core.sf",
        // These are optional counters, which can also be bound to QPs.
        .traffic = {{"rdma_rx_bytes", "rdma_tx_bytes", "rdma_rx_packets", "rdma_tx_packets"}},
        .prefix = "vport_",  // a representor's view of its function's queues
        .counters = {
            {is::link, "rx_icrc_encapsulated"},
            {in_bits(32, is::drop), "out_of_buffer"},
            {in_bits(32, is::retry), "out_of_sequence duplicate_request rnr_nak_retry_err packet_seq_err "
                "implied_nak_seq_err roce_adp_retrans roce_adp_retrans_to"},
            {in_bits(32, is::ack_timeout), "local_ack_timeout_err"},
            {in_bits(32, is::retries_exhausted), "req_transport_retries_exceeded"},
            {in_bits(32, is::fatal), "req_rnr_retries_exceeded req_remote_invalid_request "
                "req_remote_access_errors resp_remote_access_errors resp_local_length_error"},
            // *_cqe_error count every failed completion, so each flush raises them too.
            {in_bits(32, is::teardown), "req_cqe_flush_error resp_cqe_flush_error req_cqe_error "
                "resp_cqe_error"},
            {in_bits(32, is::count), "rx_write_requests rx_read_requests rx_atomic_requests rx_dct_connect "
                "roce_slow_restart roce_slow_restart_cnps roce_slow_restart_trans"},
            {is::count, "rp_cnp_ignored rp_cnp_handled np_ecn_marked_roce_packets np_cnp_sent cc_rx_ce_pkts "
                "cc_rx_cnp_pkts cc_tx_cnp_pkts rdma_rx_bytes rdma_tx_bytes rdma_rx_packets rdma_tx_packets"},
        },
        .ethernet = {
            {received_pauses, "rx_prio?_pause rx_global_pause"},
            {sent_pauses, "tx_prio?_pause tx_global_pause"},
            {discards, "rx_discards_phy"},
            {crc_errors, "rx_crc_errors_phy"},
        },
    },
    {
        .traits = {.name = "mlx4", .always_has_device = true},
        .bound_to = "mlx4_core",
        .counters = {
            {in_bits(32, is::drop), "rq_num_udsdprd rq_num_mce sq_num_ldb_drops"},
            {in_bits(32, is::retry), "?q_num_rnr ?q_num_oos ?q_num_rsync rq_num_dup"},
            {in_bits(32, is::ack_timeout), "sq_num_to"},
            {in_bits(32, is::retries_exhausted), "sq_num_tree"},
            {in_bits(32, is::fatal), "?q_num_lle ?q_num_lqpoe ?q_num_leeoe ?q_num_lpe ?q_num_rire ?q_num_rae "
                "?q_num_roe rq_num_lae sq_num_mwbe sq_num_bre sq_num_rree sq_num_rabrte num_cqovf"},
            {in_bits(32, is::teardown), "?q_num_wrfe"},
        },
        .ethernet = {
            {received_pauses, "rx_pause_prio_? rx_pause"},
            {sent_pauses, "tx_pause_prio_? tx_pause"},
            {discards, "rx_fifo_errors"},
            {crc_errors, "rx_crc_errors"},
        },
    },
    {
        .traits = {.name = "efa", .always_has_device = true, .made_up_rate = 100},
        .bound_to = "efa",
        .traffic = {{"rx_bytes", "tx_bytes", "rx_pkts", "tx_pkts"}},
        .counters = {
            {is::drop, "rx_drops"},
            // Its transport answers a timeout by taking another path, so the threshold for ACKs does not fit.
            {is::retry, "retrans_bytes retrans_pkts retrans_timeout_events unresponsive_remote_events "
                "impaired_remote_conn_events"},
            {is::lost_command, "no_completion_cmds"},
            {is::fatal, "rdma_read_wr_err rdma_write_wr_err cmds_err alloc_pd_err "
                "alloc_mr_err alloc_ucontext_err create_qp_err create_cq_err create_ah_err reg_mr_err "
                "get_dma_mr_err mmap_err"},
            {is::count, "rx_bytes tx_bytes rx_pkts tx_pkts send_bytes send_wrs recv_bytes recv_wrs "
                "rdma_read_wrs rdma_read_bytes rdma_read_resp_bytes rdma_write_wrs rdma_write_bytes "
                "rdma_write_recv_bytes submitted_cmds completed_cmds keep_alive_rcvd"},
        },
    },
    {
        .traits = {.name = "bnxt_re"},
        .bound_to = "bnxt_en",
        .pma_wraps = true,
        .traffic = {{"rx_bytes", "tx_bytes", "rx_pkts", "tx_pkts"}},
        // Many have two names, since newer kernels took those of mlx5.
        .counters = {
            {is::link, "rx_icrc_encapsulated"},
            {is::drop, "rx_roce_errors tx_roce_errors rx_roce_discards tx_roce_discards rx_roce_drops "
                "out_of_buffer rx_out_of_buffer"},
            {is::retry, "recoverable_errors packet_seq_err seq_err_naks_rcvd rnr_nak_retry_err rnr_naks_rcvd "
                "implied_nak_seq_err missing_resp duplicate_request dup_req out_of_sequence oos_drop_count "
                "roce_adp_retrans roce_adp_retrans_to"},
            {is::ack_timeout, "local_ack_timeout_err to_retransmits"},
            {is::retries_exhausted, "max_retry_exceeded"},
            // Here *_cqe_error are sums of other fatal errors.
            {is::fatal, "unrecoverable_err bad_resp_err local_qp_op_err local_protection_err mem_mgmt_op_err "
                "req_remote_invalid_request remote_invalid_req_err req_remote_access_errors "
                "remote_access_err remote_op_err resp_local_length_error resp_remote_access_errors "
                "req_cqe_error resp_cqe_error res_*"},
            {is::teardown, "req_cqe_flush_error resp_cqe_flush_error"},
            {is::gauge, "db_fifo_register active_* watermark_*"},
            {is::count, "rx_bytes tx_bytes rx_pkts tx_pkts resize_cq_cnt np_cnp_pkts np_cnp_sent "
                "rp_cnp_handled rp_cnp_ignored np_ecn_marked_roce_packets rx_ecn_marked_pkts ?x_cnp_pkts "
                "?x_atomic_req* ?x_read_req* ?x_write_req* ?x_read_resp ?x_send_req ?x_roce_only_* "
                "rx_roce_good_* rx_good_* pacing_* roce_slow_restart*"},
        },
        .ethernet = {
            {received_pauses, "rx_pfc_ena_frames_pri? rx_pause_frames"},
            {sent_pauses, "tx_pfc_ena_frames_pri? tx_pause_frames"},
            {discards, "rx_stat_discard"},
            {crc_errors, "rx_fcs_err_frames"},
        },
    },
    {
        .traits = {.name = "ionic"},
        .bound_to = "ionic",
        .traffic = {{"rx_rdma_ucast_bytes rx_rdma_mcast_bytes", "tx_rdma_ucast_bytes tx_rdma_mcast_bytes",
                     "rx_rdma_ucast_pkts rx_rdma_mcast_pkts", "tx_rdma_ucast_pkts tx_rdma_mcast_pkts"}},
        // The firmware gives the names, with their slips.
        .counters = {
            {is::drop, "resp_rx_outof_buf resp_rx_outof_atomic req_rx_inval_pkts rx_rdma_mtu_discard_pkts"},
            {is::retry, "req_rx_pkt_seq_err req_rx_impl_nak_seq_err req_rx_rnr_retry_err req_rx_dup_response "
                "resp_rx_dup_request resp_rx_outouf_seq resp_rx_ccl_cts_outouf_seq resp_tx_pkt_seq_err "
                "resp_tx_rnr_retry_err tx_rdma_ccl_cts_ack_timeout tx_rdma_*retx_*"},
            {is::ack_timeout, "tx_rdma_ack_timeout"},
            {is::retries_exhausted, "req_tx_retry_excd_err"},
            {is::fatal, "req_rx_cqe_err req_rx_oper_err req_rx_rmt_acc_err req_rx_rmt_req_err "
                "req_tx_loc_acc_err req_tx_loc_oper_err req_tx_loc_sgl_inv_err req_tx_mem_mgmt_err "
                "resp_rx_cqe_err resp_rx_inval_request resp_rx_loc_len_err resp_rx_loc_oper_err "
                "resp_rx_s0_table_err resp_tx_loc_sgl_inv_err resp_tx_rmt_acc_err resp_tx_rmt_inval_req_err "
                "resp_tx_rmt_oper_err"},
            {is::teardown, "req_rx_cqe_flush resp_rx_cqe_flush"},
            {is::count, "?x_rdma_?cast_bytes ?x_rdma_?cast_pkts ?x_rdma_cnp_pkts rx_rdma_ecn_pkts "
                "?x_rdma_ccl_cts_bytes ?x_rdma_ccl_cts_pkts"},
        },
        .ethernet = {
            {received_pauses, "frames_rx_pripause frames_rx_pause"},
            {sent_pauses, "frames_tx_pripause frames_tx_pause"},
            {discards, "frames_rx_dropped"},
            {crc_errors, "frames_rx_bad_fcs"},
        },
    },
    {
        .traits = {.name = "irdma", .mtu_overhead = 0},
        .bound_to = "ice i40e iavf idpf",
        .traffic = {{"ip4InOctets ip6InOctets", "ip4OutOctets ip6OutOctets",
                     "ip4InPkts ip6InPkts", "ip4OutPkts ip6OutPkts"}},
        .prefix = "tcp",  // in i40iw and older kernels
        // The driver widens them all to 64 bits. Some names have spaces.
        .counters = {
            {is::link, "CRC?errors"},
            {is::drop, "ip?InDiscards ip?InTruncatedPkts ip?OutNoRoutes rxVlanErrors InOptErrors "
                "InProtoErrors"},
            {is::retry, "RetransSegs RNR?sent RNR?received Nak?Sequence?Error* Rcvd?Out?of?order?packets"},
            {is::ack_timeout, "RTO"},
            {is::count, "ip?*Octets ip?*Pkts ip?InReasmRqd ip?OutSegRqd InSegs OutSegs RxUDP TxUDP RxECNMrkd "
                "cnpHandled cnpIgnored cnpSent *RdmaReads *RdmaSends *RdmaWrites *RdmaBnd *RdmaInv "
                "?rd?limit?count ?x?atomics"},
        },
        .ethernet = {
            {received_pauses, "rx_priority_?_xoff.nic link_xoff_rx.nic port.rx_priority_?_xoff_rx "
                "port.link_xoff_rx"},
            {sent_pauses, "tx_priority_?_xoff.nic link_xoff_tx.nic port.tx_priority_?_xoff_tx "
                "port.link_xoff_tx"},
            {discards, "rx_dropped.nic port.rx_discards port.rx_dropped"},
            {crc_errors, "rx_crc_errors.nic port.rx_crc_errors"},
        },
    },
    {
        .traits = {.name = "erdma", .mtu_overhead = 0},
        .bound_to = "erdma",
        .traffic = {{"rx_bytes_cnt", "tx_bytes_cnt", "rx_packets_cnt", "tx_packets_cnt"},
                    {"hw_rx_bytes_cnt", "hw_tx_bytes_cnt", "hw_rx_packets_cnt", "hw_tx_packets_cnt"}},
        .prefix = "hw_",  // in Alibaba's kernels, which also count connections and verbs
        .counters = {
            {is::drop, "*disable_drop_cnt *ps_limit_drop_cnt"},
            {is::fatal, "connect_timeout_cnt *_failed_cnt"},
            {is::teardown, "connect_reset_cnt"},
            {is::count, "tx_reqs_cnt ?x_packets_cnt ?x_bytes_cnt listen_create_cnt listen_ipv6_cnt "
                "listen_destroy_cnt reject_cnt *_success_cnt *_total_cnt cmdq_*_cnt erdma_aeq_*_cnt "
                "verbs_*_cnt"},
        },
    },
    {
        .traits = {.name = "mana", .mtu_overhead = 0},
        .bound_to = "mana",
        .traffic = {{"rx_bytes", "tx_bytes", "rx_packets", "tx_packets"}},
        .counters = {
            {is::retry, "requester_oos_nak requester_rnr_nak requester_implicit_nak "
                "requester_readresp_psn_mismatch responder_rnr_nak responder_oos responder_dup_request "
                "dup_rx_requests"},
            {is::ack_timeout, "requester_timeout"},
            {is::retries_exhausted, "requester_retries_exceeded"},
            {is::fatal, "nak_inv_req nak_inv_read nak_access_error nak_opp_error requestor_local_prot_error "
                "requester_rnr_nak_retries_exceeded responder_local_len_error responder_rem_access_error "
                "responder_local_qp_error responder_malformed_wqe general_hw_error total_fatal_error"},
            {is::gauge, "current_rate"},
            {is::count, "rx_bytes tx_bytes rx_packets tx_packets rx_send_requests rx_write_requests "
                "rx_read_requests received_cnps num_qps_congested num_qps_recovered rate_inc_events"},
            {in_bits(32, is::count), "sent_cnps received_ecns received_cnp_count qp_congested_events "
                "qp_recovered_events"},
        },
        .ethernet = {
            {received_pauses, "hc_tc?_rx_pause_phy"},
            {sent_pauses, "hc_tc?_tx_pause_phy"},
            {discards, "hc_rx_pkt_drop_phy"},
        },
    },
    {
        .traits = {.name = "hns"},
        .bound_to = "hns3",
        .traffic = {{.received_packets = "rx_pkt", .sent_packets = "tx_pkt"}},
        .counters = {
            {is::drop, "rx_err_pkt tx_err_pkt trp_get_mpt_err_pkt trp_get_irrl_err_pkt"},
            {is::count, "rx_pkt tx_pkt ?x_rc_pkt ?x_uc_pkt ?x_ud_pkt ?x_xrc_pkt ?x_cnp_pkt ecn_doorbell "
                "rx_buffer trp_rx_sof cq_cqe cq_poe cq_notify"},
        },
        .ethernet = {
            {received_pauses, "mac_rx_pfc_pri?_pkt_num mac_rx_mac_pause_num"},
            {sent_pauses, "mac_tx_pfc_pri?_pkt_num mac_tx_mac_pause_num"},
            {crc_errors, "mac_rx_fcs_err_pkt_num"},
        },
    },
    {
        .traits = {.name = "hfi1", .always_has_device = true},
        .bound_to = "hfi1",
        .pma_data_unit = 8,  // flits
        .suffix = ",32",     // the register's width; the driver widens some of these to 64 bits
        .counters = {
            {is::link, "SwLinkDown UnknownFrame RxICrcErr RxEbpCnt DcUnctblErr DcRecvErr DcFmCfgErr "
                "DcRmtPhyErr DcXmitCorr DcRcvCorrCnt DcTotCrc DcCrcLn? DcMultLn DcLinkSeqCrc DcTxReplay "
                "DcRxReplay DcEsc* DcReinitPeer DcSbe DcMiscFlg DcStsTx?be TxLinkdownErr "
                "TxIncorrectLinkStateErr"},
            {is::drop, "RcvOverflow RcvHdrOvr* RxLenErr RxShrErr DcDroppedPkt SeqDrop0 PktDrop Unaligned "
                "XmitDscd* XmitCstrErr RcvCstrErr DRIVER_Tx_Errs DRIVER_Rcv_Errs DRIVER_RcvLen_Errs "
                "DRIVER_EgrBufFull DRIVER_EgrHdrFull"},
            {in_bits(32, is::drop), "RxTIDFullEr RxTIDInvalid RxTidFLGMs RxTidFLSMs TxUnVLErr TxInvalLen "
                "TxMMLenErr TxUnderrun TxDropped TxHdrErr"},
            {is::retry, "RcResend RnrNak RcSeqNak RcDupRew RdmaSeq SeqNak"},
            {is::ack_timeout, "RcTimeOut"},
            {is::gauge, "DRIVER_CtxtsOpen"},
            {in_bits(32, is::count), "RxCtxEgrS TxFlowStall SDEDscFdCn* SDMAInt* SDMAIdInt* SDMAPrIntCn*"},
            {is::count, "SwLinkUp TxPkt RxPkt TxWords RxWords TxFlitVL* TxPktVL* TxWait* LoopPkts RcAcks "
                "RcQacks RcDelayComp RcCrWait DmaWait vTxWait PioWait PioDrain KmemWait TidWait SendSched "
                "Intr RcvLimit CcePciCrSt CcePciTrSt CcePioWrSt CceSdmaInt CceMiscInt CceRcvAvInt "
                "CceRcvUrgInt CceSndCrInt Dc*Pkts Dc*Flits Dc*FCntl DcRxFlitVl* DcRxPktVl* DcRcv?cn* "
                "DcRcvBbl* DcMarkFcn* DcGoodLTP DcAccLTP DcPrf* DcFltCrdts DcPauseComp DRIVER_KernIntr "
                "DRIVER_NoPIOBufs"},
            // The rest count the bits of the chip's error registers. It corrects some faults by itself.
            {in_bits(32, is::fatal), "SDMAErrCt*"},
            {is::fatal, "*UncCorErr"},
            {is::retry, "*CorErr"},
            {is::fatal, "OtherNak DRIVER_ErrorIntr DRIVER_HW_Errs CceErrInt CceErrStatusAggregatedCnt "
                "Cce?LATriggered MISC_*_ERR *?Reserved?* Cce*Err Cce*Error Pcic*Err Pio*Err SDma*Err "
                "Send*Err Egress*Err Rx*Err Tx*Err"},
        },
    },
    {
        .traits = {.name = "cxgb4"},
        .bound_to = "cxgb4",
        // They count for the whole device, so they are no port's traffic.
        .counters = {
            {is::retry, "ip?RetransSegs"},
            {in_bits(32, is::teardown), "ip?OutRsts"},
            {is::count, "ip?InSegs ip?OutSegs"},
        },
    },
    {
        .traits = {.name = "qedr"},
        .bound_to = "qede",
        .ethernet = {
            {received_pauses, "rx_pfc_frames rx_pause_frames"},
            {sent_pauses, "tx_pfc_frames tx_pause_frames"},
            {discards, "brb_discards"},
            {crc_errors, "rx_crc_errors"},
        },
    },
    {
        .traits = {.name = "ocrdma"},
        .bound_to = "be2net",
        .pma_wraps = true,
    },
    {
        .traits = {.name = "rxe", .mtu_overhead = 80, .software = true},
        .traffic = {{"rcvd_bytes", "sent_bytes", "rcvd_pkts", "sent_pkts"}},
        .counters = {
            {is::link, "link_downed"},
            {is::drop, "send_err"},
            // completer_retry_err counts resends after a NAK as well as after a timeout.
            {is::retry, "duplicate_request out_of_seq_request rcvd_rnr_err send_rnr_err rcvd_seq_err "
                "completer_retry_err"},
            {is::retries_exhausted, "retry_exceeded_err"},
            {is::fatal, "retry_rnr_exceeded_err"},
            {is::count, "rcvd_bytes sent_bytes rcvd_pkts sent_pkts ack_deferred rdma_sends rdma_recvs"},
        },
    },
    {
        .traits = {.name = "siw", .mtu_overhead = 0, .software = true},
        .node_description = "Software iWARP stack",
    },
}; }
// clang-format on

}  // namespace

std::span<const Driver> catalogue() {
    static const std::vector<Driver> drivers = all_drivers();
    return drivers;
}

// It is also all that mthca, usnic and vmw_pvrdma need, which have no counters of their own.
const Driver& generic_driver() {
    static const Driver driver{};
    return driver;
}

// The widths are those of InfiniBand's PortCounters attribute.
const NameMap<Meaning>& pma_counters() {
    static const NameMap<Meaning> counters{
        {in_bits(4, is::link), "local_link_integrity_errors excessive_buffer_overrun_errors"},
        {in_bits(8, is::link), "link_error_recovery link_downed"},
        {in_bits(16, is::link), "symbol_error port_rcv_errors port_rcv_remote_physical_errors"},
        {in_bits(8, is::drop), "port_xmit_constraint_errors port_rcv_constraint_errors"},
        {in_bits(16, is::drop), "port_rcv_switch_relay_errors port_xmit_discards VL15_dropped"},
        {in_bits(32, is::count), "port_xmit_wait"},
        {in_bits(Meaning::unknown_bits, is::count),
         "port_rcv_data port_xmit_data port_rcv_packets port_xmit_packets unicast_rcv_packets "
         "unicast_xmit_packets multicast_rcv_packets multicast_xmit_packets"},
        {is::count, "port_*_data_64 port_*_packets_64"},  // Mellanox OFED's counters_ext/
    };
    return counters;
}

}  // namespace rdmafs::drivers
