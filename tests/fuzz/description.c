/* What a traced program says of one of its events, and the values that options take. */
#include <stdlib.h>

#include "base/alloc.h"
#include "base/units.h"
#include "capture/own/user_format.h"
#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	char *text = xstrndup((const char *)data, size);
	struct buf out = { 0 };
	uint64_t value;

	user_format((struct span){ (const char *)data, size }, 1, &out);
	parse_number(text, &value);
	parse_duration(text, &value);
	parse_size(text, &value);
	buf_free(&out);
	free(text);
	return 0;
}
