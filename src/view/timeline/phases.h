/* A life as a bar on a timeline. */
#pragma once

#include "model/core/life.h"
#include "model/core/loss.h"

enum phase_kind { PHASE_MAPPED, PHASE_REGISTERED, PHASE_INVALIDATING, PHASE_PINNED, PHASE_WAITING };

const char *phase_name(enum phase_kind kind);

struct phase {
	enum phase_kind kind;
	struct stretch time;
};

enum { MAX_PHASES = 3 };

/* To the end of the trace if it is still open, and otherwise as far as its events go. */
struct stretch life_extent(const struct life *life);

/* In order, and covering the extent. There is at least one. */
size_t life_phases(const struct life *life, struct phase phases[MAX_PHASES]);

/* Such as "nfs regions on mlx5_0": lives with equal names belong side by side. */
void life_track_name(struct buf *out, const struct life *life, bool name_file);
