/* What rdmatrace's own recordings say about themselves. */
#include "drivers/driver.h"

enum {
	HOST,
	BOOT_ID,
	REALTIME_OFFSET,
	EVENT_NAME,
	WHAT,
	WHY,
	PROC,
	HOW,
	STACK,
	DEPTH,
	LINE,
	OFFSET,
	FUNCTION,
	MODULE,
	FILE_NAME,
	MEMLOCK,
	NAME,
	CGROUP,
	RANK,
	JOB,
	STATUS,
	SIGNAL,
	ALIVE_UNTIL,
	DEAD_BY,
	REQUESTS,
	SINCE,
	LOST,
	ALIVE
};

static const char *const fields[] = {
	[HOST] = "host",
	[BOOT_ID] = "boot_id",
	[REALTIME_OFFSET] = "realtime_offset",
	[EVENT_NAME] = "event",
	[WHAT] = "what",
	[WHY] = "why",
	[PROC] = "proc",
	[HOW] = "how",
	[STACK] = "stack",
	[DEPTH] = "depth",
	[LINE] = "line",
	[OFFSET] = "offset",
	[FUNCTION] = "function",
	[MODULE] = "module",
	[FILE_NAME] = "file",
	[MEMLOCK] = "memlock",
	[NAME] = "name",
	[CGROUP] = "cgroup",
	[RANK] = "rank",
	[JOB] = "job",
	[STATUS] = "status",
	[SIGNAL] = "signal",
	[ALIVE_UNTIL] = "alive_until",
	[DEAD_BY] = "dead_by",
	[REQUESTS] = "requests",
	[SINCE] = "since",
	[LOST] = "lost",
	[ALIVE] = "alive",
	NULL,
};

static void on_host(const struct driver_call *call)
{
	call->origin->host =
		(struct host){ driver_intern(call, HOST), driver_intern(call, BOOT_ID),
			       (int64_t)record_number(&call->record, REALTIME_OFFSET) };
	call->origin->trace->host = call->origin->host.name;
}

/* An event that is known to be on proves something by its absence, even if it never fires. */
static void on_enabled(const struct driver_call *call)
{
	struct span text = record_text(&call->record, EVENT_NAME);
	char *name = xstrndup(text.text, text.length), *system = strsep(&name, ":");
	size_t driver;
	const struct driver_event *entry = name ? driver_find_event(system, name, &driver) : NULL;

	call->origin->is_of_kernel = true;
	if (entry) {
		call->origin->seen |= entry->sight;
		call->origin->watches_rdma |= !(entry->flags & EVENT_NOT_RDMA);
	}
	free(system);
}

static bool starts_with(const char *text, const char *start)
{
	return !strncmp(text, start, strlen(start));
}

/* The others are about memory, or about kernel events that the host lacks. */
static bool is_about_traffic(const char *what)
{
	static const char *const starts[] = { "verbs ",		  "some verbs ",
					      "the data path ",	  "the requests ",
					      "the completions ", "the events ",
					      "processes that " };

	for (size_t i = 0; i < ARRAY_SIZE(starts); i++)
		if (starts_with(what, starts[i]))
			return true;
	return false;
}

static void on_unavailable(const struct driver_call *call)
{
	const char *what = driver_intern(call, WHAT);

	call->origin->program.hides_traffic |= is_about_traffic(what);
	call->origin->program.has_untraced |= starts_with(what, "the programs ");
	claim(call->origin,
	      &(struct claim){ .rule = RULE_NOT_VISIBLE,
			       .cause = what,
			       .advice = "For the kernel's events, 'rdmatrace doctor' on that host "
					 "says how to mend it. For a program's, 'rdmatrace record' "
					 "may see what 'rdmatrace run' cannot." },
	      "The recording could not trace %s: %s.", what, driver_intern(call, WHY));
}

static void on_exit_of_process(const struct driver_call *call)
{
	uint32_t how = record_u32(&call->record, HOW);

	program_process_gone(call->origin, call->record.event, record_int(&call->record, PROC),
			     how <= PROCESS_REPLACED ? (enum process_end)how : PROCESS_KILLED);
}

static void on_command(const struct driver_call *call)
{
	program_started(call->origin, driver_intern(call, NAME), record_int(&call->record, PROC),
			record_int(&call->record, RANK));
}

static void on_exiting(const struct driver_call *call)
{
	program_exiting(call->origin, record_int(&call->record, PROC),
			record_int(&call->record, STATUS));
}

static void on_seen(const struct driver_call *call)
{
	program_seen(call->origin, record_int(&call->record, PROC),
		     record_int(&call->record, ALIVE));
}

static void on_ending(const struct driver_call *call)
{
	const struct record *record = &call->record;

	program_ending(call->origin,
		       &(struct fate){ .pid = record_int(record, PROC),
				       .status = record_int(record, STATUS),
				       .signal = record_int(record, SIGNAL),
				       .alive_until = record_number(record, ALIVE_UNTIL),
				       .dead_by = record_number(record, DEAD_BY) });
}

static void on_tally(const struct driver_call *call)
{
	call->origin->program.requests = record_number(&call->record, REQUESTS);
}

static void on_unrecorded(const struct driver_call *call)
{
	const struct record *record = &call->record;

	origin_gap(call->origin,
		   &(struct gap){ call->origin->trace, GAP_NO_BUFFER, record->event->cpu,
				  min_u64(record_number(record, SINCE), record->event->time),
				  record->event->time, record_number(record, LOST) });
}

static void on_process(const struct driver_call *call)
{
	const struct record *record = &call->record;

	*process_facts_of(call->origin, record_int(record, PROC)) = (struct process_facts){
		.name = driver_intern(call, NAME),
		.cgroup = record_text(record, CGROUP).length ? driver_intern(call, CGROUP) : NULL,
		.has_memlock = true,
		.memlock = record_number(record, MEMLOCK),
	};
}

static void on_frame(const struct driver_call *call)
{
	const struct record *record = &call->record;

	call_stack_add(
		call_stack_obtain(&call->origin->analysis->stacks, record_number(record, STACK)),
		record_u32(record, DEPTH),
		&(struct frame){ driver_intern(call, FUNCTION), driver_intern(call, FILE_NAME),
				 driver_intern(call, MODULE), record_u32(record, LINE),
				 record_number(record, OFFSET) },
		record_has(record, FUNCTION));
}

static const struct driver_event events[] = {
	EVENT("rdmatrace_exit", LAYOUTS("proc={proc:d} how={how:d}"), on_exit_of_process,
	      .flags = EVENT_NOT_RDMA),
	EVENT("rdmatrace_frame",
	      LAYOUTS("stack={stack:x} depth={depth:d} line={line:d} offset={offset:x} "
		      "function={function:s} module={module:s} file={file:r}"),
	      on_frame, .flags = EVENT_NOT_RDMA),
	EVENT("rdmatrace_address",
	      LAYOUTS("stack={stack:x} depth={depth:d} offset={offset:x} module={module:r}"),
	      on_frame, .flags = EVENT_NOT_RDMA),
	EVENT("rdmatrace_command", LAYOUTS("proc={proc:d} rank={rank:d} job={job:x} name={name:r}"),
	      on_command, .flags = EVENT_NOT_RDMA),
	EVENT("rdmatrace_exiting", LAYOUTS("proc={proc:d} status={status:D}"), on_exiting,
	      .flags = EVENT_NOT_RDMA),
	EVENT("rdmatrace_seen", LAYOUTS("proc={proc:d} alive={alive:D}"), on_seen,
	      .flags = EVENT_NOT_RDMA),
	EVENT("rdmatrace_ending",
	      LAYOUTS("proc={proc:d} status={status:d} signal={signal:d} "
		      "alive_until={alive_until:d} dead_by={dead_by:D}"),
	      on_ending, .flags = EVENT_NOT_RDMA),
	EVENT("rdmatrace_tally", LAYOUTS("requests={requests:D}"), on_tally,
	      .flags = EVENT_NOT_RDMA),
	EVENT("rdmatrace_unrecorded", LAYOUTS("since={since:d} lost={lost:D}"), on_unrecorded,
	      .flags = EVENT_NOT_RDMA),
	EVENT("rdmatrace_process",
	      LAYOUTS("proc={proc:d} memlock={memlock:d} name={name:s} cgroup={cgroup:r}"),
	      on_process, .flags = EVENT_NOT_RDMA),
	EVENT("rdmatrace_host",
	      LAYOUTS("host={host:s} boot_id={boot_id:s} realtime_offset={realtime_offset:D}"),
	      on_host, .flags = EVENT_NOT_RDMA),
	EVENT("rdmatrace_enabled", LAYOUTS("event={event:s}"), on_enabled, .flags = EVENT_NOT_RDMA),
	EVENT("rdmatrace_unavailable", LAYOUTS("what={what:s} why={why:r}"), on_unavailable,
	      .flags = EVENT_NOT_RDMA),
	{ 0 },
};

const struct driver recording_driver = {
	.system = "rdmatrace",
	.fields = fields,
	.events = events,
};
