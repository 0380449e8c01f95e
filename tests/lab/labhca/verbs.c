/*
 * Just enough verbs for the kernel's own clients to settle on an adapter: ib_mad makes QP 0 and
 * QP 1 on each port, and ib_ipoib its interfaces. Objects can be made, but nothing can be sent.
 */
#include <linux/module.h>
#include <rdma/rdma_cm.h>

#include "labhca.h"

struct lab_pd {
	struct ib_pd ib;
};

struct lab_cq {
	struct ib_cq ib;
};

struct lab_ah {
	struct ib_ah ib;
};

struct lab_qp {
	struct ib_qp ib;
	enum ib_qp_state state;
	u32 port;
	struct lab_qp *next_held;
};

#define FIRST_QP_NUMBER 0x48

static unsigned int qps, qp_stride = 1;

module_param(qps, uint, 0644);
MODULE_PARM_DESC(qps, "how many RC QPs the adapter with verbs holds when it is next registered");
module_param(qp_stride, uint, 0644);
MODULE_PARM_DESC(qp_stride, "distance from one QP number to the next");

static int keep_pd(struct ib_pd *pd, struct ib_udata *udata)
{
	return 0;
}

static int create_cq(struct ib_cq *cq, const struct ib_cq_init_attr *attr, cq_caller *caller)
{
	cq->cqe = attr->cqe;
	return 0;
}

static int destroy_cq(struct ib_cq *cq, struct ib_udata *udata)
{
	return 0;
}

static int poll_cq(struct ib_cq *cq, int entries, struct ib_wc *completions)
{
	return 0;
}

static int req_notify_cq(struct ib_cq *cq, enum ib_cq_notify_flags flags)
{
	return 0;
}

static int create_ah(struct ib_ah *ah, struct rdma_ah_init_attr *attr, struct ib_udata *udata)
{
	return 0;
}

static int destroy_ah(struct ib_ah *ah, u32 flags)
{
	return 0;
}

static int create_qp(struct ib_qp *qp, struct ib_qp_init_attr *attr, struct ib_udata *udata)
{
	container_of(qp, struct lab_qp, ib)->port = attr->port_num;
	if (attr->qp_type == IB_QPT_SMI || attr->qp_type == IB_QPT_GSI)
		qp->qp_num = attr->qp_type == IB_QPT_GSI;
	else
		qp->qp_num = FIRST_QP_NUMBER +
			     qp_stride * atomic_fetch_inc(&adapter_of(qp->device)->qps_made);
	return 0;
}

#if LINUX_5_10 /* There the driver allocates QPs. */
static struct ib_qp *allocate_qp(struct ib_pd *pd, struct ib_qp_init_attr *attr,
				 struct ib_udata *udata)
{
	struct lab_qp *qp = kzalloc(sizeof(*qp), GFP_KERNEL);

	if (!qp)
		return ERR_PTR(-ENOMEM);
	qp->ib.device = pd->device;
	create_qp(&qp->ib, attr, udata);
	return &qp->ib;
}
#endif

static int modify_qp(struct ib_qp *qp, struct ib_qp_attr *attr, int mask, struct ib_udata *udata)
{
	if (mask & IB_QP_STATE)
		container_of(qp, struct lab_qp, ib)->state = attr->qp_state;
	if (mask & IB_QP_PORT)
		container_of(qp, struct lab_qp, ib)->port = attr->port_num;
	return 0;
}

static int query_qp(struct ib_qp *qp, struct ib_qp_attr *attr, int mask,
		    struct ib_qp_init_attr *init)
{
	struct lab_qp *ours = container_of(qp, struct lab_qp, ib);

	*attr = (struct ib_qp_attr){ .qp_state = ours->state, .port_num = ours->port };
	*init = (struct ib_qp_init_attr){ .qp_type = qp->qp_type };
	return labhca_ask_firmware(qp->device, QP_QUERY);
}

static int fill_res_cm_id_entry(struct sk_buff *message, struct rdma_cm_id *id)
{
	return labhca_ask_firmware(id->device, CM_QUERY);
}

static int destroy_qp(struct ib_qp *qp, struct ib_udata *udata)
{
	if (LINUX_5_10)
		kfree(container_of(qp, struct lab_qp, ib));
	return 0;
}

static int post_send(struct ib_qp *qp, const struct ib_send_wr *request,
		     const struct ib_send_wr **failed)
{
	*failed = request;
	return -ENETDOWN;
}

static int post_recv(struct ib_qp *qp, const struct ib_recv_wr *request,
		     const struct ib_recv_wr **failed)
{
	return 0;
}

static struct ib_mr *get_dma_mr(struct ib_pd *pd, int access)
{
	return kzalloc(sizeof(struct ib_mr), GFP_KERNEL) ?: ERR_PTR(-ENOMEM);
}

static struct ib_mr *reg_user_mr(struct ib_pd *pd, u64 start, u64 length, u64 address,
				 int access AND_SINCE_7_3(struct ib_dmah *handle),
				 struct ib_udata *udata)
{
	return ERR_PTR(-EOPNOTSUPP);
}

static int dereg_mr(struct ib_mr *mr, struct ib_udata *udata)
{
	kfree(mr);
	return 0;
}

static const struct ib_device_ops verbs_ops = {
	.alloc_pd = keep_pd,
	.create_ah = create_ah,
	.create_cq = create_cq,
	.dealloc_pd = keep_pd,
	.dereg_mr = dereg_mr,
	.destroy_ah = destroy_ah,
	.destroy_cq = destroy_cq,
	.destroy_qp = destroy_qp,
	.fill_res_cm_id_entry = fill_res_cm_id_entry,
	.get_dma_mr = get_dma_mr,
	.modify_qp = modify_qp,
	.poll_cq = poll_cq,
	.post_recv = post_recv,
	.post_send = post_send,
	.query_qp = query_qp,
	.reg_user_mr = reg_user_mr,
	.req_notify_cq = req_notify_cq,
	INIT_RDMA_OBJ_SIZE(ib_ah, lab_ah, ib),
	INIT_RDMA_OBJ_SIZE(ib_cq, lab_cq, ib),
	INIT_RDMA_OBJ_SIZE(ib_pd, lab_pd, ib),
#if LINUX_5_10
	.create_qp = allocate_qp,
#else
	.create_qp = create_qp,
	INIT_RDMA_OBJ_SIZE(ib_qp, lab_qp, ib),
#endif
};

void labhca_add_verbs(struct ib_device *device)
{
	device->num_comp_vectors = 1;
	ib_set_device_ops(device, &verbs_ops);
}

/* No program can open these adapters, so the driver makes the QPs itself. */
int labhca_hold_qps(struct adapter *adapter)
{
	struct ib_qp_attr on_port_1 = { .qp_state = IB_QPS_INIT, .port_num = 1 };
	struct ib_qp_init_attr shape = { .qp_type = IB_QPT_RC };
	struct ib_cq_init_attr depth = { .cqe = 1 };
	int i, error = 0;

	if (!qps)
		return 0;
	adapter->pd = ib_alloc_pd(&adapter->ib, 0);
	adapter->cq = ib_create_cq(&adapter->ib, NULL, NULL, NULL, &depth);
	if (IS_ERR(adapter->pd) || IS_ERR(adapter->cq))
		return -ENOMEM;
	shape.send_cq = shape.recv_cq = adapter->cq;
	for (i = 0; !error && i < qps; i++) {
		struct ib_qp *qp = ib_create_qp(adapter->pd, &shape);
		struct lab_qp *held = container_of(qp, struct lab_qp, ib);

		if (IS_ERR(qp))
			return PTR_ERR(qp);
		held->next_held = adapter->held;
		adapter->held = held;
		error = ib_modify_qp(qp, &on_port_1, IB_QP_STATE | IB_QP_PORT);
	}
	return error;
}

void labhca_release_qps(struct adapter *adapter)
{
	struct lab_qp *qp;

	while ((qp = adapter->held)) {
		adapter->held = qp->next_held;
		ib_destroy_qp(&qp->ib);
	}
	if (!IS_ERR_OR_NULL(adapter->cq))
		ib_destroy_cq(adapter->cq);
	if (!IS_ERR_OR_NULL(adapter->pd))
		ib_dealloc_pd(adapter->pd);
}
