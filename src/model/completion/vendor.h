/* What a failed completion's vendor code means, on the NICs where anything is known of it. */
#pragma once

#include "base/buf.h"
#include "model/core/rules.h"

enum nic { NIC_UNKNOWN, NIC_MLX5, NIC_EFA, NIC_OTHER };

/* By the device's name, which may be NULL. udev's names, such as rocep33s0f0, hide the maker. */
enum nic nic_of(const char *device);

struct vendor_code {
	enum nic nic;
	uint32_t status, code;
};

/* Each adds a sentence, or nothing. A code is only read beside the status that it was seen with. */
void vendor_code_explain(struct buf *out, struct vendor_code code);

/* For a finding that names a cause: only a meaning that agrees with it. */
void vendor_code_second(struct buf *out, struct vendor_code code, enum rule cause);

/* For a NIC of unknown make: what the code would mean on mlx5. */
void vendor_code_suppose(struct buf *out, struct vendor_code code);
