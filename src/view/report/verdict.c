/* The report's first line: the result, how the program ended, what was checked and what was not. */
#include "base/units.h"
#include "view/report/job.h"
#include "view/report/report.h"
#include "view/text.h"

static void show_result(struct output *out, const struct job *job)
{
	const uint64_t *counts = job->findings.at_level;
	const struct verdict *verdict = &job->verdict;
	bool has_events = job_input_totals(job).rdma_events;

	if (verdict->result == RESULT_FAULTS)
		text_put(out, STYLE_ERROR, "Faults found");
	else if (verdict->doubt == DOUBT_FAILED)
		text_put(out, STYLE_WARNING, "Inconclusive: no error explains the failure");
	else if (verdict->doubt == DOUBT_LASTING)
		text_put(out, STYLE_WARNING, "Not recovered when the recording ends");
	else if (verdict->doubt == DOUBT_LOG)
		text_put(out, STYLE_WARNING, "Inconclusive: the log proves no fault");
	else if (verdict->doubt == DOUBT_UNFINISHED)
		text_put(out, STYLE_WARNING, "Inconclusive: no error so far");
	else if (!has_events && !counts[LEVEL_WARNING] && !(verdict->doubt && verdict->processes))
		text_put(out, STYLE_WARNING, "Nothing to check: no RDMA events");
	else if (verdict->doubt)
		text_put(out, STYLE_WARNING, "Inconclusive: not all of the traffic was seen");
	else if (counts[LEVEL_WARNING])
		text_put(out, STYLE_WARNING, "Suspect, but no proven fault");
	else
		text_put(out, STYLE_GOOD, "No faults found%s",
			 counts[LEVEL_NOTE] ? " in what the trace shows" : "");

	const char *joint = " (";

	for (enum level level = LEVEL_ERROR; level <= LEVEL_NOTE; level++) {
		if (!counts[level])
			continue;
		text_put(out, STYLE_PLAIN, "%s%s %s%s", joint, show_count(counts[level]).text,
			 level_name(level), plural(counts[level]));
		joint = ", ";
	}
	text_put(out, STYLE_PLAIN, "%s.", job->findings.list.count ? ")" : "");
}

static void describe_failure(struct buf *out, const struct origin *origin, const struct fate *fate)
{
	const struct program *program = &origin->program;
	bool is_alone = !origin->analysis->has_several_recordings;

	if (pid_place(origin, fate->pid)->has_rank && !(is_alone && fate == &program->command_fate))
		buf_addf(out, " %s ", pid_title(origin, fate->pid).text);
	else if (is_alone && fate == &program->command_fate)
		buf_adds(out, " The program ");
	else if (is_alone)
		buf_addf(out, " Process %d ", fate->pid);
	else
		buf_addf(out, " Process %d of %s ", fate->pid, origin->trace->name);
	fate_describe(out, fate);
}

static bool blames_another_rank(const struct job *job, const struct rank_place *place)
{
	const struct finding *fault = first_fault(job);

	return fault && place->has_rank && fault->objects[0].has & HAS_RANK &&
	       fault->objects[0].rank != place->rank;
}

/* Names one, unless it would pass for the cause: the command, and among files the earliest. */
static void describe_failures(struct buf *out, const struct job *job)
{
	const struct origin *first_origin = NULL;
	const struct fate *first = NULL, *fate;
	uint64_t count = 0;

	for (size_t i = 0; i < job->origins.count; i++) {
		const struct origin *origin = job->origins.items[i];

		for (size_t at = 0; (fate = program_next_failure(&origin->program, &at)); count++) {
			if (first && (origin == first_origin ||
				      fitted_time(origin->trace, fate->dead_by) >=
					      fitted_time(first_origin->trace, first->dead_by)))
				continue;
			first = fate;
			first_origin = origin;
		}
	}
	if (!first)
		return;
	if (count > 1 && blames_another_rank(job, pid_place(first_origin, first->pid))) {
		buf_addf(out, " %s processes ended badly.", show_count(count).text);
		return;
	}
	describe_failure(out, first_origin, first);
	if (count > 1)
		buf_addf(out, ", and %s other process%s ended badly", show_count(count - 1).text,
			 count == 2 ? "" : "es");
	buf_addc(out, '.');
}

static void describe_commands(struct buf *out, const struct job *job, bool with_success)
{
	uint64_t commands = 0, running = 0, failed = 0;

	for (size_t i = 0; i < job->origins.count; i++) {
		const struct program *program = &job->origins.items[i]->program;

		commands += program->command != NULL;
		running += program->command && !program->command_has_ended;
		failed += program->command_has_ended && fate_is_bad(&program->command_fate);
	}
	if (running && commands == 1)
		buf_adds(out, " The program had not ended.");
	else if (running)
		buf_addf(out, " %s of %s programs had not ended.", show_count(running).text,
			 show_count(commands).text);
	else if (with_success && commands == 1 && !failed)
		buf_adds(out, " The program exited with status 0.");
	else if (with_success && commands && !failed)
		buf_addf(out, " Each of the %s programs exited with status 0.",
			 show_count(commands).text);
}

static void describe_checked(struct buf *out, const struct verdict *verdict)
{
	size_t left = 0, shown = 0;

	for (size_t i = 0; i < verdict->checked.count; i++)
		left += verdict->checked.items[i].is_told;
	for (size_t i = 0; i < verdict->checked.count; i++) {
		const struct checked *part = &verdict->checked.items[i];
		const char *ending = part->noun[strlen(part->noun) - 1] == 's' ? "es" : "s";

		if (!part->is_told)
			continue;
		left--;
		buf_addf(out, "%s%s %s%s%s",
			 !shown++ ? " Checked "
			 : left	  ? ", "
				  : " and ",
			 show_count(part->count).text, part->noun, part->count == 1 ? "" : ending,
			 left ? "" : ".");
	}
}

static void describe_unseen(struct buf *out, const struct verdict *verdict)
{
	if (!verdict->not_seen.count)
		return;
	buf_addf(out, " Not seen: %s", verdict->not_seen.items[0]);
	if (verdict->not_seen.count > 1)
		buf_addf(out, " (and %zu more)", verdict->not_seen.count - 1);
	buf_addc(out, '.');
}

static void show_verdict(struct output *out, const struct job *job, bool in_full)
{
	struct buf rest = { 0 };

	show_result(out, job);
	describe_failures(&rest, job);
	describe_commands(&rest, job, in_full);
	if (in_full) {
		describe_checked(&rest, &job->verdict);
		describe_unseen(&rest, &job->verdict);
	}
	text_put(out, STYLE_PLAIN, "%s", buf_string(&rest));
	text_newline(out);
	buf_free(&rest);
}

void report_verdict(struct output *out, const struct job *job)
{
	show_verdict(out, job, false);
}

void report_verdict_in_full(struct output *out, const struct job *job)
{
	show_verdict(out, job, true);
}

void report_advice(struct output *out, const struct job *job)
{
	const char *advice = verdict_advice(&job->verdict);

	if (advice)
		text_prose(out, 0, "Next: ", advice);
}
