/*
 * All the recordings that are given together. Each is read by itself and reduced to a summary.
 * The job then puts them on one clock, finds each QP's peer, gives the verdicts that need both
 * ends, and folds the findings. Every view takes a job, even for one recording.
 */
#pragma once

#include "job/clock/clock.h"
#include "job/overview.h"
#include "job/sites.h"
#include "job/traffic.h"
#include "job/verdict.h"

/* More than this many are no longer told of one by one. */
enum { FEW_RECORDINGS = 8 };

struct job {
	struct analysis analysis;
	VECTOR(struct origin *) origins; /* by the index of their trace */
	struct questions *questions;	 /* NULL until they are asked */
	struct findings findings;	 /* these two are as of the last job_settle() */
	struct verdict verdict;
	struct overview overview; /* these three are empty until job_finish() */
	struct job_traffic traffic;
	struct sites sites;
	struct roster *roster; /* NULL until then; views ask atlas.h about it */
};

struct job *job_new(const struct settings *settings, struct observer observer);

/* Numbers the trace, which must stay open or resting for as long as the job is read. */
struct origin *job_add(struct job *job, struct trace *trace);

/* Works out the findings so far, those on lives that are still open too. */
void job_settle(struct job *job);

/* Once all are read: sets the clock, finds the peers, and leaves questions; see questions.h. */
void job_join(struct job *job);

/* Then this gives the last verdicts, ends every life, and settles. */
void job_finish(struct job *job);
/* By its host's own wall clock; 0 if the recording does not have that. */
uint64_t job_real_time(const struct job *job, const struct finding *finding);

void job_free(struct job *job);

/* The totals of all inputs. */
struct input_totals {
	uint64_t events;
	uint64_t rdma_events;
	uint64_t skipped_lines;
	uint64_t lost_events;
	bool lost;
	struct stretch time; /* on the job's clock */
};

struct input_totals job_input_totals(const struct job *job);
