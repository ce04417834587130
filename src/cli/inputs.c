#include "cli/inputs.h"

#include <inttypes.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/units.h"

static const char *path_of(struct operands files, size_t index)
{
	return files.count ? files.items[index] : "trace.dat";
}

int inputs_open(struct merge *merge, struct operands files, struct selector selector,
		struct error *error)
{
	for (size_t i = 0; i < files.count || !i; i++) {
		struct source *source = source_open(path_of(files, i), selector, error);

		if (!source)
			return -1;
		merge_add(merge, source);
	}
	return 0;
}

int inputs_hold(struct held_inputs *held, struct operands files, struct error *error)
{
	for (size_t i = 0; i < files.count || !i; i++) {
		struct input *input = vector_push(&held->list);

		if (input_open(input, path_of(files, i), error) ||
		    input_make_seekable(input, error))
			return -1;
	}
	return 0;
}

void inputs_release(struct held_inputs *held)
{
	for (size_t i = 0; i < held->list.count; i++)
		input_close(&held->list.items[i]);
	free(held->list.items);
}

bool inputs_include(struct operands files, const char *path)
{
	struct stat in, out;

	/* A terminal or a socket can well be read and written. */
	if (stat(path, &out) || S_ISCHR(out.st_mode) || S_ISSOCK(out.st_mode))
		return false;
	for (size_t i = 0; i < files.count || !i; i++) {
		const char *input = path_of(files, i);

		if (!(strcmp(input, "-") != 0 ? stat(input, &in) : fstat(STDIN_FILENO, &in)) &&
		    in.st_dev == out.st_dev && in.st_ino == out.st_ino)
			return true;
	}
	return false;
}

static struct progress measure(const void *context)
{
	const struct merge *merge = context;
	struct progress sum = { 0 };
	bool is_known = true;

	for (size_t i = 0; i < merge->sources.count; i++) {
		sum.done += merge->sources.items[i]->bytes_done;
		sum.total += merge->sources.items[i]->bytes_total;
		is_known &= merge->sources.items[i]->bytes_total > 0;
	}
	return (struct progress){ sum.done, is_known ? sum.total : 0 };
}

void inputs_show_progress(const struct merge *merge)
{
	progress_start(measure, merge);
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
