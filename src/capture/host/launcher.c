#include "capture/host/launcher.h"

#include <stdlib.h>

#include "base/map.h"
#include "base/units.h"

/* Launchers nest, and the innermost is right. */
static int64_t find_rank(void)
{
	const char *const names[] = { getenv("TORCHELASTIC_RUN_ID") ? "RANK"
								    : "OMPI_COMM_WORLD_RANK",
				      "OMPI_COMM_WORLD_RANK",
				      "PMI_RANK",
				      "PMIX_RANK",
				      "SLURM_PROCID",
				      "RANK" };

	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		const char *text = getenv(names[i]);
		uint64_t rank;

		if (text && parse_number(text, &rank) && rank <= INT32_MAX)
			return (int64_t)rank;
	}
	return -1;
}

struct placement launcher_placement(void)
{
	static const char *const names[] = { "PMIX_NAMESPACE", "SLURM_JOB_ID", "SLURM_STEP_ID",
					     "TORCHELASTIC_RUN_ID" };
	struct placement placement = { .rank = find_rank() };

	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		const char *text = getenv(names[i]);

		if (text)
			placement.job = placement.job * 31 + hash_bytes(text, strlen(text));
	}
	return placement;
}
