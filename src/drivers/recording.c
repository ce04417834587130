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
	CGROUP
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

	if (entry) {
		call->origin->seen |= entry->sight;
		call->origin->watches_rdma |= !(entry->flags & EVENT_NOT_RDMA);
	}
	free(system);
}

static void on_unavailable(const struct driver_call *call)
{
	const char *what = driver_intern(call, WHAT);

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

	owned_process_ended(call->origin, call->record.event, record_int(&call->record, PROC),
			    how <= PROCESS_REPLACED ? (enum process_end)how : PROCESS_KILLED);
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
				 record_number(record, OFFSET) });
}

static const struct driver_event events[] = {
	EVENT("rdmatrace_exit", LAYOUTS("proc={proc:d} how={how:d}"), on_exit_of_process,
	      .flags = EVENT_NOT_RDMA),
	EVENT("rdmatrace_frame",
	      LAYOUTS("stack={stack:x} depth={depth:d} line={line:d} offset={offset:x} "
		      "function={function:s} module={module:s} file={file:r}"),
	      on_frame, .flags = EVENT_NOT_RDMA),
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
