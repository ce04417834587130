#include "cli/run_report.h"

#include <inttypes.h>

#include "base/tell.h"
#include "base/thread.h"
#include "base/units.h"
#include "cli/pipeline.h"
#include "cli/settings.h"
#include "view/report/report.h"

/* Its file shows only one side, and a thousand reports would bury the job's own output. */
static bool is_one_of_many(struct placement place)
{
	return place.rank >= 0 && place.size != 1;
}

static void add_folder_advice(struct buf *out, const char *path)
{
	const char *slash = strrchr(path, '/');

	buf_addf(out, "; 'rdmatrace report %.*s' reads the whole job",
		 slash ? (int)max_u64((size_t)(slash - path), 1) : 1, slash ? path : ".");
}

static void show(const struct job *job)
{
	struct output out = output_stderr();

	report_write(&out, job, REPORT_TEXT);
	output_close(&out, &(struct error){ 0 });
}

static void *tell_stall(void *context)
{
	struct run_reporter *reporter = context;
	struct pipeline pipeline;
	struct error error;

	tell("%s", buf_string(&reporter->line));
	pipeline_init(&pipeline, &reporter->settings, (struct observer){ 0 });
	if (reporter->path &&
	    !pipeline_read_files(&pipeline, (struct operands){ &reporter->path, 1 }, &error) &&
	    status_for_findings(pipeline.job, LEVEL_WARNING))
		show(pipeline.job);
	pipeline_free(&pipeline);
	reporter->is_busy = false;
	return NULL;
}

void run_report_wait(struct run_reporter *reporter)
{
	if (reporter->has_thread)
		pthread_join(reporter->thread, NULL);
	reporter->has_thread = false;
	free(reporter->path);
	reporter->path = NULL;
	buf_free(&reporter->line);
}

void run_report_stall(struct run_reporter *reporter, const struct run_writer *writer,
		      const struct pulse_summary *pulse)
{
	bool waits = is_waiting(pulse->doing);
	struct placement place = launcher_placement();
	const char *path = dat_writer_path(writer->dat);

	/* A program that computes between its exchanges would be told of at each. */
	if (reporter->is_busy || (reporter->has_told && !waits))
		return;
	run_report_wait(reporter);
	if (is_one_of_many(place))
		buf_addf(&reporter->line, "rank %" PRId64 ", ", place.rank);
	buf_addf(&reporter->line, "process %d: no progress for %s, and it is %s; saved in %s",
		 pulse->proc, show_duration(pulse->limit).text,
		 pulse->doing == DOING_PERHAPS_WAITING ? "polling or computing"
		 : waits			       ? "waiting for a completion"
						       : "not polling",
		 path);
	if (is_one_of_many(place))
		add_folder_advice(&reporter->line, path);
	else if (!dat_writer_is_stream(writer->dat))
		reporter->path = xstrdup(path);
	reporter->has_told = true;
	reporter->is_busy = true;
	reporter->has_thread = thread_start(&reporter->thread, tell_stall, reporter);
	if (!reporter->has_thread)
		reporter->is_busy = false;
}

static void tell_size(const struct run_writer *writer, bool adds_advice)
{
	const char *path = dat_writer_path(writer->dat);
	struct buf advice = { 0 };

	if (adds_advice)
		add_folder_advice(&advice, path);
	tell("wrote %s: %s event%s, %s, %s lost%s%s", path, show_count(writer->events).text,
	     plural(writer->events), show_bytes(dat_writer_size(writer->dat)).text,
	     show_count(writer->lost + writer->unrecorded).text,
	     writer->lost	  ? "; a larger --buffer would lose less"
	     : writer->unrecorded ? ", for want of shared memory"
				  : "",
	     buf_string(&advice));
	buf_free(&advice);
}

int run_report_end(struct run_reporter *reporter, const struct run_writer *writer, int status)
{
	struct placement place = launcher_placement();
	bool may_fail = !status && reporter->fail_level, is_rank = is_one_of_many(place);
	bool speaks = !reporter->is_quiet && !(is_rank && place.rank);
	char *path = (char *)dat_writer_path(writer->dat);
	struct pipeline pipeline;
	struct error error;

	if (speaks || writer->lost || writer->unrecorded)
		tell_size(writer, speaks && is_rank);
	speaks &= !is_rank;
	if ((!speaks && !may_fail) || dat_writer_is_stream(writer->dat))
		return status;
	pipeline_init(&pipeline, &reporter->settings, (struct observer){ 0 });
	if (pipeline_read_files(&pipeline, (struct operands){ &path, 1 }, &error)) {
		fail(&error);
		status = may_fail ? EXIT_UNUSABLE : status;
	} else {
		if (speaks)
			show(pipeline.job);
		if (may_fail)
			status = status_for_findings(pipeline.job, reporter->fail_level);
	}
	pipeline_free(&pipeline);
	return status;
}
