/* Memory with a key, from ibv_reg_mr or from CREATE_MKEY over a umem. */
#pragma once

#include "port.h"

enum { REGION_SIZE = 64 << 10 };

struct region {
	char *bytes;
	uint32_t key;
	struct ibv_mr *mr;
	struct mlx5dv_devx_umem *umem;
	struct mlx5dv_devx_obj *mkey;
};

struct region region_register(const struct port *port, unsigned access, bool by_devx);
/* The memory and the number of the key stay. A second release does nothing. */
void region_release(struct region *region);
