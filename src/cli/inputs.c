#include "cli/inputs.h"

#include <inttypes.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/units.h"

static const char *path_of(struct operands files, size_t index)
{
	return files.count ? files.items[index] : "trace.dat";
}

static int try_input(struct named_input *named, bool must_hold, struct error *error)
{
	struct input input;

	if (input_open(&input, named->path, error))
		return -1;
	if (!must_hold && input.is_file && strcmp(named->path, "-") != 0) {
		named->size = input.size;
		input_close(&input);
		return 0;
	}

	int status = input_make_seekable(&input, error);

	named->copy = input;
	named->size = input.size;
	return status;
}

int inputs_init(struct inputs *inputs, struct operands files, bool read_twice, struct error *error)
{
	*inputs = (struct inputs){ 0 };
	for (size_t i = 0; i < files.count || !i; i++) {
		struct named_input *named = vector_push(&inputs->list);

		*named = (struct named_input){ .path = path_of(files, i) };
		/* One file stays open, so that both readings see the same. */
		if ((read_twice || files.count > 1) && try_input(named, files.count <= 1, error))
			return -1;
	}
	return 0;
}

struct source *inputs_open(const struct inputs *inputs, size_t index, struct selector selector,
			   struct error *error)
{
	const struct named_input *named = &inputs->list.items[index];
	struct input input;

	if (named->copy.name ? input_reopen(&input, &named->copy, error)
			     : input_open(&input, named->path, error))
		return NULL;

	struct source *source = source_from_input(&input, selector, error);

	if (source)
		source->trace.shift = named->shift;
	return source;
}

int inputs_open_all(const struct inputs *inputs, struct merge *merge, struct selector selector,
		    struct error *error)
{
	for (size_t i = 0; i < inputs->list.count; i++) {
		struct source *source = inputs_open(inputs, i, selector, error);

		if (!source)
			return -1;
		merge_add(merge, source);
	}
	return 0;
}

static struct source *reopen(const void *inputs, unsigned index)
{
	struct error unused;

	return inputs_open(inputs, index, selector_of_none, &unused);
}

struct reopener inputs_reopener(const struct inputs *inputs)
{
	return (struct reopener){ reopen, inputs };
}

void inputs_free(struct inputs *inputs)
{
	for (size_t i = 0; i < inputs->list.count; i++)
		if (inputs->list.items[i].copy.name)
			input_close(&inputs->list.items[i].copy);
	free(inputs->list.items);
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

void inputs_tell_damage(const struct trace *trace)
{
	for (size_t i = 0; i < trace->damage.count; i++)
		tell("%s: %s", trace->name, trace->damage.items[i]);
	if (trace->skipped_lines)
		tell("%s: skipped %s line%s with no event, the first at line %" PRIu64, trace->name,
		     show_count(trace->skipped_lines).text, plural(trace->skipped_lines),
		     trace->first_skipped_line);
}
