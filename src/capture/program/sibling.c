#include "capture/program/sibling.h"

#include "base/launcher.h"
#include "trace/format.h"
#include "trace/source.h"

/* The command comes after no more than the host and a note. */
enum { OPENING_EVENTS = 4 };

static bool take_any(void *context, struct event_type *type)
{
	(void)context, (void)type;
	return true;
}

static bool read_placement(const struct event *event, struct placement *placement)
{
	const struct field *rank = event_type_field(event->type, "rank");
	const struct field *job = event_type_field(event->type, "job");

	if (strcmp(event->type->name, "rdmatrace_command") != 0 || !rank || !job ||
	    max_u64(rank->offset + rank->size, job->offset + job->size) > event->size)
		return false;
	*placement = (struct placement){ .rank = (int64_t)field_number(rank, event),
					 .job = field_number(job, event) };
	return true;
}

bool is_siblings_recording(const char *path, bool is_named_by_job)
{
	struct placement own = launcher_placement(), other = { .rank = -1 };
	struct source *source;
	struct input input;
	struct error error;

	if (own.rank < 0 || input_open(&input, path, &error))
		return false;
	if (!dat_recognises(&input)) {
		input_close(&input);
		return false;
	}
	if (!(source = dat_open(&input, (struct selector){ take_any, NULL }, &error)))
		return false;
	for (int i = 0; i < OPENING_EVENTS; i++)
		if (source->next(source, &error) != SOURCE_EVENT ||
		    read_placement(&source->event, &other))
			break;
	source->close(source);
	return other.rank >= 0 && (other.job == own.job ? other.rank != own.rank : is_named_by_job);
}
