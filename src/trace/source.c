#include "trace/source.h"

struct source *source_open(const char *path, struct selector selector, struct error *error)
{
	struct input input;

	if (input_open(&input, path, error))
		return NULL;
	if (dat_recognises(&input))
		return dat_open(&input, selector, error);
	return text_open(&input, selector, error);
}
