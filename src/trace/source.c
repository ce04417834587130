#include "trace/source.h"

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
