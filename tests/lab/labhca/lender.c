/*
 * Lends every Soft-RoCE device what otherwise only mlx5 and its like have: per-QP counters, where
 * value i of counter N reads 1000 * N + i, and on request a driver's details and MR statistics.
 */
#include <linux/delay.h>
#include <linux/module.h>
#include <net/netlink.h>
#include <rdma/ib_verbs.h> /* for rdma_counter.h, which in 7.3 cannot be included first */
#include <rdma/restrack.h>
#include <uapi/rdma/rdma_netlink.h>

#include "labhca.h"

static bool details;
static unsigned int bound_delay_us;
static unsigned long bound_queries;

module_param(details, bool, 0644);
MODULE_PARM_DESC(details, "whether Soft-RoCE's QPs have driver details, and its MRs statistics");
module_param(bound_delay_us, uint, 0644);
MODULE_PARM_DESC(bound_delay_us, "cost of asking one bound counter; a port's counters ask them all");
module_param(bound_queries, ulong, 0644);
MODULE_PARM_DESC(bound_queries, "queries of bound counters so far; approximate under concurrency");

static atomic_t last_counter_id;

static struct rdma_hw_stats *counter_alloc_stats(struct rdma_counter *counter)
{
	return counter->device->ops.alloc_hw_port_stats(counter->device, counter->port);
}

static int counter_update_stats(struct rdma_counter *counter)
{
	int i;

	bound_queries++;
	if (bound_delay_us)
		usleep_range(bound_delay_us, bound_delay_us + 1);
	for (i = 0; i < counter->stats->num_counters; i++)
		counter->stats->value[i] = 1000 * counter->id + i;
	return 0;
}

static int counter_bind_qp(struct rdma_counter *counter, struct ib_qp *qp AND_SINCE_7_3(u32 port))
{
	if (!counter->id)
		counter->id = atomic_inc_return(&last_counter_id);
	qp->counter = counter;
	return 0;
}

static int counter_unbind_qp(struct ib_qp *qp AND_SINCE_7_3(u32 port))
{
	qp->counter = NULL;
	return 0;
}

static int counter_dealloc(struct rdma_counter *counter)
{
	return 0;
}

#if LINUX_7_3
static void counter_init(struct rdma_counter *counter)
{
}
#endif

static int fill_res_qp_entry(struct sk_buff *message, struct ib_qp *qp)
{
	struct nlattr *nest;

	if (!details)
		return 0;
	nest = nla_nest_start(message, RDMA_NLDEV_ATTR_DRIVER);
	if (!nest || rdma_nl_put_driver_string(message, "engine", "lab") ||
	    rdma_nl_put_driver_u32(message, "twice", 2 * qp->qp_num) ||
	    rdma_nl_put_driver_u32_hex(message, "flags", 0xbeef) ||
	    rdma_nl_put_driver_u64(message, "wide", 1ULL << 40) ||
	    rdma_nl_put_driver_u64_hex(message, "cookie", 0xfeedULL << 32))
		return -EMSGSIZE;
	nla_nest_end(message, nest);
	return 0;
}

static int fill_stat_mr_entry(struct sk_buff *message, struct ib_mr *mr)
{
	struct nlattr *nest;

	if (!details)
		return 0;
	nest = nla_nest_start(message, RDMA_NLDEV_ATTR_STAT_HWCOUNTERS);
	if (!nest || rdma_nl_stat_hwcounter_entry(message, "page_faults", 100 + mr->res.id) ||
	    rdma_nl_stat_hwcounter_entry(message, "page_invalidations", 0))
		return -EMSGSIZE;
	nla_nest_end(message, nest);
	return 0;
}

static int lend(struct ib_device *device)
{
	if (device->ops.driver_id != RDMA_DRIVER_RXE)
		return -EOPNOTSUPP;
	/* The device keeps these pointers, so the module must stay. */
	__module_get(THIS_MODULE);
	device->ops.counter_alloc_stats = counter_alloc_stats;
	device->ops.counter_update_stats = counter_update_stats;
	device->ops.counter_bind_qp = counter_bind_qp;
	device->ops.counter_unbind_qp = counter_unbind_qp;
	device->ops.counter_dealloc = counter_dealloc;
#if LINUX_7_3
	device->ops.counter_init = counter_init;
	device->ops.size_rdma_counter = sizeof(struct rdma_counter);
#endif
	device->ops.fill_res_qp_entry = fill_res_qp_entry;
	device->ops.fill_stat_mr_entry = fill_stat_mr_entry;
	return 0;
}

struct ib_client labhca_lender = { .name = "labhca", .add = lend };
