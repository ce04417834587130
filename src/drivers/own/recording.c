/* What rdmatrace's own recordings say about themselves. */
#include "base/units.h"
#include "drivers/own/driver.h"

static void on_host(const struct driver_call *call, const struct rdmatrace_host *host)
{
	call->origin->host = (struct host){ .name = host->host,
					    .boot_id = host->boot_id,
					    .realtime_offset = host->realtime_offset };
	call->origin->trace->host = call->origin->host.name;
}

/* Gives its entry, or NULL. */
static const struct driver_event *note_watched(struct origin *origin, const char *full_name)
{
	char *name = xstrdup(full_name), *system = strsep(&name, ":");
	size_t driver;
	const struct driver_event *entry = name ? driver_find_event(system, name, &driver) : NULL;

	origin->is_of_kernel = true;
	origin->watches_rdma |= entry && !(entry->flags & EVENT_NOT_RDMA);
	free(system);
	return entry;
}

/* An event that is known to be on proves something by its absence, even if it never fires. */
static void on_enabled(const struct driver_call *call, const struct rdmatrace_enabled *enabled)
{
	const struct driver_event *entry = note_watched(call->origin, enabled->event);

	if (entry)
		call->origin->seen |= entry->sight;
}

static void on_filtered(const struct driver_call *call, const struct rdmatrace_filtered *filtered)
{
	const struct driver_event *entry = note_watched(call->origin, filtered->event);

	if (entry)
		call->origin->filtered |= entry->sight;
}

static void on_modules(const struct driver_call *call, const struct rdmatrace_modules *change)
{
	/* Less is like the start of a recording, which is in the middle of things too. */
	static const uint64_t long_delay = 5 * NS_PER_S;
	const struct event *event = call->record.event;
	uint64_t took = elapsed(change->since, change->until);
	struct claim note = { .rule = RULE_NOT_VISIBLE, .event = event };

	origin_gap(call->origin, &(struct gap){ call->origin->trace, GAP_MODULE, -1,
						min_u64(change->since, event->time),
						max_u64(change->until, event->time), 0 });
	if (change->emptied) {
		note.cause = "module unloaded";
		note.advice = "If those events matter, wait a second before unloading a module.";
		claim(call->origin, &note,
		      "The kernel emptied its trace buffers when modules changed (%s), so events "
		      "may be missing from the %s before %s.",
		      own_text(change->went) ? change->went : change->came,
		      show_duration(took).text, show_time(change->until).text);
	} else if (own_text(change->came) && took >= long_delay) {
		note.cause = "module loaded";
		note.advice = "To have all of a module's events, load it before the recording.";
		claim(call->origin, &note,
		      "The events of %s were switched on up to %s after it was loaded.",
		      change->came, show_duration(took).text);
	}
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

static void on_unavailable(const struct driver_call *call, const struct rdmatrace_unavailable *note)
{
	const char *what = note->what;

	call->origin->program.hides_traffic |= is_about_traffic(what);
	call->origin->program.has_untraced |= starts_with(what, "the programs ");
	claim(call->origin,
	      &(struct claim){ .rule = RULE_NOT_VISIBLE,
			       .cause = what,
			       .advice = "For the kernel's events, 'rdmatrace doctor' on that host "
					 "says how to mend it. For a program's, 'rdmatrace record' "
					 "may see what 'rdmatrace run' cannot." },
	      "The recording could not trace %s: %s.", what, note->why);
}

static void on_exit_of_process(const struct driver_call *call, const struct rdmatrace_exit *end)
{
	uint32_t how = (uint32_t)end->how;

	program_process_gone(call->origin, call->record.event, end->proc,
			     how <= PROCESS_REPLACED ? (enum process_end)how : PROCESS_KILLED);
}

static void on_command(const struct driver_call *call, const struct rdmatrace_command *command)
{
	program_started(call->origin, command->name, command->proc,
			(struct rank_place){ .has_rank = command->rank >= 0,
					     .rank = (uint32_t)command->rank,
					     .job = command->job });
}

static void on_exiting(const struct driver_call *call, const struct rdmatrace_exiting *exiting)
{
	program_exiting(call->origin, exiting->proc, exiting->status);
}

static void on_seen(const struct driver_call *call, const struct rdmatrace_seen *seen)
{
	program_seen(call->origin, seen->proc, seen->alive);
}

static void on_ending(const struct driver_call *call, const struct rdmatrace_ending *ending)
{
	program_ending(call->origin, &(struct fate){ .pid = ending->proc,
						     .status = ending->status,
						     .signal = ending->signal,
						     .alive_until = ending->alive_until,
						     .dead_by = ending->dead_by });
}

static void on_tally(const struct driver_call *call, const struct rdmatrace_tally *tally)
{
	call->origin->program.requests = tally->requests;
}

static void on_unrecorded(const struct driver_call *call, const struct rdmatrace_unrecorded *loss)
{
	const struct event *event = call->record.event;

	origin_gap(call->origin,
		   &(struct gap){ call->origin->trace, GAP_NO_BUFFER, event->cpu,
				  min_u64(loss->since, event->time), event->time, loss->lost });
}

static void on_process(const struct driver_call *call, const struct rdmatrace_process *process)
{
	*process_facts_of(call->origin, process->proc) = (struct process_facts){
		.name = process->name,
		.cgroup = *process->cgroup ? process->cgroup : NULL,
		.has_memlock = true,
		.memlock = (uint64_t)process->memlock,
	};
}

static void on_frame(const struct driver_call *call, const struct rdmatrace_frame *frame)
{
	call_stack_add(call_stack_obtain(&call->origin->analysis->stacks, frame->stack),
		       (uint32_t)frame->depth,
		       &(struct frame){ frame->function, frame->file, frame->module,
					(uint32_t)frame->line, frame->offset },
		       true);
}

static void on_address(const struct driver_call *call, const struct rdmatrace_address *address)
{
	const char *unknown = analysis_intern(call->origin->analysis, span_of(""));

	call_stack_add(call_stack_obtain(&call->origin->analysis->stacks, address->stack),
		       (uint32_t)address->depth,
		       &(struct frame){ unknown, unknown, address->module, 0, address->offset },
		       false);
}

#define HANDLERS(H)                                                     \
	H(rdmatrace_exit, on_exit_of_process, .flags = EVENT_NOT_RDMA)  \
	H(rdmatrace_frame, on_frame, .flags = EVENT_NOT_RDMA)           \
	H(rdmatrace_address, on_address, .flags = EVENT_NOT_RDMA)       \
	H(rdmatrace_command, on_command, .flags = EVENT_NOT_RDMA)       \
	H(rdmatrace_exiting, on_exiting, .flags = EVENT_NOT_RDMA)       \
	H(rdmatrace_seen, on_seen, .flags = EVENT_NOT_RDMA)             \
	H(rdmatrace_ending, on_ending, .flags = EVENT_NOT_RDMA)         \
	H(rdmatrace_tally, on_tally, .flags = EVENT_NOT_RDMA)           \
	H(rdmatrace_unrecorded, on_unrecorded, .flags = EVENT_NOT_RDMA) \
	H(rdmatrace_process, on_process, .flags = EVENT_NOT_RDMA)       \
	H(rdmatrace_host, on_host, .flags = EVENT_NOT_RDMA)             \
	H(rdmatrace_enabled, on_enabled, .flags = EVENT_NOT_RDMA)       \
	H(rdmatrace_filtered, on_filtered, .flags = EVENT_NOT_RDMA)     \
	H(rdmatrace_modules, on_modules, .flags = EVENT_NOT_RDMA)       \
	H(rdmatrace_unavailable, on_unavailable, .flags = EVENT_NOT_RDMA)

OWN_DRIVER(recording_driver, "rdmatrace", HANDLERS);
