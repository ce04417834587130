/* What `run` says on standard error: when a process stalls, and at the end. */
#pragma once

#include <pthread.h>

#include "capture/program/writer.h"
#include "job/job.h"

struct run_reporter {
	bool is_quiet;
	enum level fail_level;
	struct settings settings;

	/* A report on a stall has a thread of its own, so that the recording goes on. */
	pthread_t thread;
	bool has_thread, has_told;
	_Atomic bool is_busy;
	char *path;
	struct buf line;
};

/* Once the state is saved. `pulse` is that of the process which has stalled. */
void run_report_stall(struct run_reporter *reporter, const struct run_writer *writer,
		      const struct pulse_summary *pulse);

/* Call it before anything else is said. */
void run_report_wait(struct run_reporter *reporter);

/* Takes the program's exit status, and gives ours. */
int run_report_end(struct run_reporter *reporter, const struct run_writer *writer, int status);
