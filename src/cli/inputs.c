#include "cli/inputs.h"

#include <inttypes.h>

#include "base/units.h"

int inputs_open(struct merge *merge, struct operands files, struct selector selector,
		struct error *error)
{
	for (size_t i = 0; i < files.count || !i; i++) {
		struct source *source =
			source_open(files.count ? files.items[i] : "trace.dat", selector, error);

		if (!source)
			return -1;
		merge_add(merge, source);
	}
	return 0;
}

void inputs_tell_damage(const struct merge *merge)
{
	for (size_t i = 0; i < merge->sources.count; i++) {
		const struct trace *trace = &merge->sources.items[i]->trace;

		for (size_t k = 0; k < trace->damage.count; k++)
			tell("%s: %s", trace->name, trace->damage.items[k]);
		if (trace->skipped_lines)
			tell("%s: skipped %s line%s with no event, the first at line %" PRIu64,
			     trace->name, show_count(trace->skipped_lines).text,
			     plural(trace->skipped_lines), trace->first_skipped_line);
	}
}
