/* What real hardware would answer with a firmware command is counted here, and can be spoilt. */
#include <linux/delay.h>
#include <linux/module.h>

#include "labhca.h"

static struct {
	int stalled, slow;
	unsigned long count;
} kinds[] = { [0 ... CM_QUERY] = { .stalled = -1, .slow = -1 } };

#define SWITCHES(query, what, stall_name, slow_name, count_name)                                    \
	module_param_named(stall_name, kinds[query].stalled, int, 0644);                            \
	MODULE_PARM_DESC(stall_name, "adapter whose " what " block until this changes");            \
	module_param_named(slow_name, kinds[query].slow, int, 0644);                                \
	MODULE_PARM_DESC(slow_name, "adapter whose " what " take slow_us each");                    \
	module_param_named(count_name, kinds[query].count, ulong, 0644);                            \
	MODULE_PARM_DESC(count_name, what " so far")

SWITCHES(COUNTER_QUERY, "counter queries", stall, slow, queries);
SWITCHES(PORT_QUERY, "port attribute and P_Key queries", port_stall, port_slow, port_queries);
SWITCHES(QP_QUERY, "QP rows", qp_stall, qp_slow, qp_queries);
SWITCHES(CM_QUERY, "CM id rows", cm_stall, cm_slow, cm_queries);

static DEFINE_SPINLOCK(counting);
static int fail = -1, delay_us, slow_us = 15000;

module_param(fail, int, 0644);
MODULE_PARM_DESC(fail, "adapter whose counter queries fail");
module_param(delay_us, int, 0644);
MODULE_PARM_DESC(delay_us, "cost of one counter query, on every adapter");
module_param(slow_us, int, 0644);
MODULE_PARM_DESC(slow_us, "cost of one slow query");

int labhca_ask_firmware(struct ib_device *device, enum query query)
{
	struct adapter *adapter = adapter_of(device);
	int cost_us = query == COUNTER_QUERY ? delay_us : 0;

	spin_lock(&counting);
	kinds[query].count++;
	spin_unlock(&counting);
	if (kinds[query].slow == adapter->number)
		cost_us += slow_us;
	if (cost_us)
		usleep_range(cost_us, cost_us + 1);
	while (READ_ONCE(kinds[query].stalled) == adapter->number && !READ_ONCE(adapter->leaving))
		msleep(20);
	return query == COUNTER_QUERY && fail == adapter->number ? -EIO : 0;
}
