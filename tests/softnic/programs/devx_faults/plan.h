/* What the command line asks for. docs/internals/software-nic.md describes it. */
#pragma once

#include "queue.h"

enum mode { CLEAN, STALE_KEY, REUSED_KEY, OUT_OF_RANGE, ACCESS_DENIED, BAD_LKEY, RNR, REFUSED };
enum ring_fate { RINGS_KEPT, RINGS_UNMAPPED, RINGS_PROTECTED };
enum ending { END_DESTROY, END_EXIT, END_ABORT };

struct operation {
	const char *name;
	uint8_t opcode;
	uint32_t size;
	bool inlined;
	unsigned right; /* What it needs of the remote region. */
};

struct plan {
	enum mode mode;
	const struct operation *operation;
	const struct queue_maker *maker;
	struct port port;
	unsigned cqe_size;
	int devx_key, wrap, split, unsignalled, recover;
	enum ring_fate rings;
	double linger_seconds;
	enum ending ending;
};

void plan_read(struct plan *plan, int argc, char **argv);
