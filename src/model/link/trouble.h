/* The rule link-trouble. */
#pragma once

#include "model/link/link.h"

void spell_report(struct origin *origin, const struct spell *spell);

/* Such as "on mlx5_0 port 1, packet_seq_err rose by 12 and out_of_sequence by 3". */
void spell_describe_rises(struct buf *out, const struct spell *spell);
