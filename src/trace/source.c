#include "trace/source.h"

static bool select_none(void *context, struct event_type *type)
{
	(void)context, (void)type;
	return false;
}

const struct selector selector_of_none = { select_none, NULL };

struct source *source_from_input(struct input *input, struct selector selector, struct error *error)
{
	if (dat_recognises(input))
		return dat_open(input, selector, error);
	if (perf_recognises(input))
		return perf_open(input, selector, error);
	return text_open(input, selector, error);
}

struct source *source_open(const char *path, struct selector selector, struct error *error)
{
	struct input input;

	return input_open(&input, path, error) ? NULL : source_from_input(&input, selector, error);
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
