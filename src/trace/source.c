#include "trace/source.h"

static bool select_none(void *context, struct event_type *type)
{
	(void)context, (void)type;
	return false;
}

const struct selector selector_of_none = { select_none, NULL };

struct source *source_from_input(struct input *input, struct selector selector,
				 const struct log_grammar *logs, struct error *error)
{
	if (dat_recognises(input))
		return dat_open(input, selector, error);
	if (perf_recognises(input))
		return perf_open(input, selector, error);
	return logs ? log_or_text_open(input, selector, logs, error)
		    : text_open(input, selector, error);
}

struct source *source_open(const char *path, struct selector selector, struct error *error)
{
	struct input input;

	return input_open(&input, path, error) ? NULL
					       : source_from_input(&input, selector, NULL, error);
}

static enum source_status give_nothing(struct source *source, struct error *error)
{
	(void)source, (void)error;
	return SOURCE_END;
}

static void keep_nothing(struct source *source)
{
	(void)source;
}

static void close_empty(struct source *source)
{
	trace_release(&source->trace);
	free(source);
}

void source_give_up(struct source *source, const struct error *error)
{
	size_t length = strlen(source->trace.name);
	bool names_it = !strncmp(error->text, source->trace.name, length) &&
			!strncmp(error->text + length, ": ", 2);

	trace_damaged(&source->trace, "%s", error->text + (names_it ? length + 2 : 0));
	source->trace.is_unreadable = !source->trace.events;
}

struct source *source_in_place_of(const char *name, const struct error *error)
{
	struct source *source = xcalloc(1, sizeof(*source));

	source->next = give_nothing;
	source->rest = keep_nothing;
	source->close = close_empty;
	source->trace.name = name;
	source->trace.format = "unreadable";
	source_give_up(source, error);
	return source;
}

static bool load_table_again(struct trace *trace, enum trace_table table, struct buf *out)
{
	const struct reopener *reopener = &container_of(trace, struct source, trace)->reopener;
	struct source *again = reopener->open(reopener->context, trace->index);
	bool is_loaded = again && again->trace.load_table &&
			 again->trace.load_table(&again->trace, table, out);

	if (again)
		again->close(again);
	return is_loaded;
}

void source_rest(struct source *source, struct reopener reopener)
{
	source->rest(source);
	source->reopener = reopener;
	if (source->trace.load_table)
		source->trace.load_table = load_table_again;
}
