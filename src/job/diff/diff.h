/*
 * What differs between a good run and a bad one. Each job is reduced to samples as soon as it is
 * read. The samples of both are then matched by role, and compared topic by topic.
 */
#pragma once

#include "job/diff/change.h"
#include "job/job.h"

enum input_sort { SORT_PROGRAM = 1 << 0, SORT_KERNEL = 1 << 1, SORT_LOG = 1 << 2 };

/* One of the two runs as a whole, and what its recordings are able to show. */
struct diff_run {
	const char *name;
	uint64_t files;
	unsigned sorts; /* of enum input_sort */
	enum result result;
	enum reservation doubt;

	struct ranges ranks; /* that were recorded */
	struct ranges missing;
	uint64_t size; /* of the job; 0 if it has no ranks */
	uint64_t processes;

	bool names_command; /* release 1 did not, and recorded no traffic or refusals */
	bool counts_traffic;
	uint32_t seen;	     /* of enum sight */
	bool is_window;	     /* of whatever length its user chose, and not a whole program */
	uint64_t length;     /* of its longest recording */
	uint32_t transports; /* a bit for each type of QP that sent, datagrams aside */
	/* Ranks, or NO_RANK, whose counts may be too low; and those where only the traffic may. */
	struct ranges partial, partial_traffic;
	struct ranges unfinished; /* likewise, those that were still running */
	struct ranges portless;	  /* and those that got no QP onto a port */

	struct loci loci;
};

/* Zeroed is ready for use. */
struct diff {
	struct lexicon lexicon;
	struct diff_run runs[SIDES];
	struct sample_list samples[TOPIC_COUNT];
	struct ranges common_ranks; /* none if ranks are no use as roles */

	struct changes changes;
	VECTOR(const char *) not_compared; /* a sentence each */
};

/* The job must be finished, and is not needed afterwards. */
void diff_take(struct diff *diff, enum diff_side side, const char *name, const struct job *job);

/* Once it has taken both. */
void diff_compare(struct diff *diff);

void diff_free(struct diff *diff);
