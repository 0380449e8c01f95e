/*
 * Pools of memory region handles, as mlx5 has them. Pool N has the vendor key N, and has lent
 * three handles and got one back. Every second one is for the kernel only.
 */
#include <linux/module.h>

#include "labhca.h"

#if LINUX_7_3
#include <rdma/frmr_pools.h>

static unsigned int frmr_pools;

module_param(frmr_pools, uint, 0644);
MODULE_PARM_DESC(frmr_pools, "how many FRMR pools an adapter has when it is next registered");

static int create_frmrs(struct ib_device *device, struct ib_frmr_key *key, u32 *handles, u32 count)
{
	memset32(handles, 1, count);
	return 0;
}

static void destroy_frmrs(struct ib_device *device, u32 *handles, u32 count)
{
}

int labhca_add_pools(struct ib_device *device)
{
	static const struct ib_frmr_pool_ops ops = { create_frmrs, destroy_frmrs };
	int pool, lent, error = frmr_pools ? ib_frmr_pools_init(device, &ops) : 0;

	for (pool = 1; !error && pool <= frmr_pools; pool++) {
		struct ib_mr region = { .frmr.key = { .vendor_key = pool,
						      .kernel_vendor_key = pool % 2 ? 0 : 7,
						      .num_dma_blocks = 512,
						      .access_flags = IB_ACCESS_REMOTE_ATOMIC,
						      .ats = true } };

		for (lent = 0; !error && lent < 3; lent++)
			error = ib_frmr_pool_pop(device, &region);
		if (!error)
			ib_frmr_pool_push(device, &region);
	}
	return error;
}

void labhca_remove_pools(struct ib_device *device)
{
	ib_frmr_pools_cleanup(device);
}
#else
int labhca_add_pools(struct ib_device *device)
{
	return 0;
}

void labhca_remove_pools(struct ib_device *device)
{
}
#endif
