/* The rows of a timeline. */
#pragma once

#include "model/core/life_class.h"

/* Such as "nfs regions on mlx5_0": lives with equal names belong side by side. */
void life_track_name(struct buf *out, const struct life *life, bool name_file);

/* The same with no owner, device or file. */
void life_kind_track_name(struct buf *out, const struct life *life);
