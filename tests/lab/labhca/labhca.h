#pragma once

#include <rdma/ib_verbs.h>

extern struct ib_client labhca_lender;

void labhca_add_verbs(struct ib_device *device);
