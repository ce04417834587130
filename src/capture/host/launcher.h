/* What mpirun, srun or torchrun has told this process of its place in a job. */
#pragma once

#include <stdint.h>

struct placement {
	int64_t rank; /* -1 if no launcher gave one */
	uint64_t job; /* a hash of its ids; 0 if there are none */
};

struct placement launcher_placement(void);
