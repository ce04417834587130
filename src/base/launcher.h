/* What mpirun, srun or torchrun has told this process of its place in a job. The tracer uses it
 * too. */
#pragma once

#include <stdlib.h>

#include "base/util.h"

struct placement {
	int64_t rank;	  /* -1 if no launcher gave one */
	int64_t size;	  /* 0 if it is unknown */
	const char *name; /* of the job, as the launcher calls it; may be NULL */
	uint64_t job;	  /* a hash that also tells its steps and restarts apart; 0 for none */
};

/* -1 unless the variable is a whole number. */
static inline int64_t launcher_number(const char *variable)
{
	const char *text = variable ? getenv(variable) : NULL;
	int64_t number = 0;

	if (!text || !*text)
		return -1;
	for (; is_digit(*text) && number <= INT32_MAX; text++)
		number = number * 10 + (*text - '0');
	return *text || number > INT32_MAX ? -1 : number;
}

static inline uint64_t launcher_hash(uint64_t hash, const char *variable)
{
	for (const char *at = getenv(variable); at && *at; at++)
		hash = (hash ^ (uint8_t)*at) * UINT64_C(0x100000001b3) + 1;
	return hash * 31;
}

static inline const char *launcher_job_name(const char *own)
{
	const char *const variables[] = { own,	       "SLURM_JOB_ID", "PMIX_NAMESPACE",
					  "PBS_JOBID", "LSB_JOBID",    "TORCHELASTIC_RUN_ID" };

	for (size_t i = 0; i < ARRAY_SIZE(variables); i++) {
		const char *name = variables[i] ? getenv(variables[i]) : NULL;

		/* That is what torchrun calls a job that was given no id. */
		if (name && *name && strcmp(name, "none") != 0)
			return name;
	}
	return NULL;
}

/* Launchers nest, and the innermost is right. */
static inline struct placement launcher_placement(void)
{
	static const struct launcher {
		const char *rank, *size, *name;
		bool is_open_mpi;
	} launchers[] = {
		{ "RANK", "WORLD_SIZE", "TORCHELASTIC_RUN_ID", false },
		{ "OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE", "PMIX_NAMESPACE", true },
		{ "PMI_RANK", "PMI_SIZE", NULL, false },
		{ "PMIX_RANK", "SLURM_STEP_NUM_TASKS", NULL, false },
		{ "SLURM_PROCID", "SLURM_NTASKS", NULL, false },
		{ "RANK", "WORLD_SIZE", NULL, false },
	};
	const struct launcher *it = launchers + !getenv("TORCHELASTIC_RUN_ID");

	while (it < &launchers[ARRAY_SIZE(launchers) - 1] && launcher_number(it->rank) < 0)
		it++;

	struct placement placement = { .rank = launcher_number(it->rank),
				       .size = launcher_number(it->size),
				       .name = launcher_job_name(it->name) };

	if (placement.size <= placement.rank)
		placement.size = 0;
	placement.job = launcher_hash(launcher_hash(0, "SLURM_JOB_ID"), "PMIX_NAMESPACE");
	placement.job = launcher_hash(placement.job, "TORCHELASTIC_RUN_ID");
	placement.job = launcher_hash(placement.job, "TORCHELASTIC_RESTART_COUNT");
	/* Under Slurm, mpirun starts a step only for the ranks on other hosts. */
	if (!it->is_open_mpi)
		placement.job = launcher_hash(placement.job, "SLURM_STEP_ID");
	return placement;
}
