#include "cli/inputs.h"

#include <errno.h>
#include <inttypes.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/units.h"
#include "cli/glance.h"
#include "drivers/log/grammar.h"

enum { FILES_GLANCED_AT = 2 };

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

static int list_paths(struct operands files, struct paths *paths, bool *has_folder,
		      struct error *error)
{
	for (size_t i = 0; i < files.count || !i; i++) {
		const char *path = path_of(files, i);

		if (!is_folder(path))
			*vector_push(&paths->list) = xstrdup(path);
		else if (folder_list(path, paths, error))
			return -1;
		else
			*has_folder = true;
	}
	return 0;
}

/* A folder needs one file that can be read. Other files have to show that they are of ranks, or
 * logs. */
static bool are_of_a_job(const struct inputs *inputs)
{
	struct analysis scratch;
	bool is_found = false;

	analysis_init(&scratch, &default_settings, (struct observer){ 0 });
	for (size_t i = 0, seen = 0; !is_found && i < inputs->list.count && seen < FILES_GLANCED_AT;
	     i++) {
		struct glance glance;

		if (glance_at(inputs, i, &scratch, &glance, &(struct error){ 0 }))
			continue;
		/* The logs of most ranks may have nothing to say. */
		seen += glance.has_events;
		is_found = glance.has_rank || glance.is_log || inputs->has_folder;
	}
	analysis_free(&scratch);
	return is_found;
}

int inputs_init(struct inputs *inputs, struct operands files, bool read_twice, struct error *error)
{
	struct error failure;
	int status = 0;

	*inputs = (struct inputs){ 0 };
	if (read_limits_init(&inputs->limits, error) ||
	    list_paths(files, &inputs->paths, &inputs->has_folder, error))
		return -1;

	size_t count = inputs->paths.list.count;
	uint64_t most = inputs->limits.most[LIMIT_FILES];

	if (count > most)
		return read_limits_refuse(&inputs->limits, LIMIT_FILES,
					  inputs->paths.list.items[most], error);
	for (size_t i = 0; i < count; i++) {
		struct named_input *named = vector_push(&inputs->list);

		*named = (struct named_input){ .path = inputs->paths.list.items[i] };
		/* One file stays open, so that both readings see the same. */
		if ((read_twice || count > 1) && try_input(named, count == 1, &failure)) {
			named->refusal = xstrdup(failure.text);
			status = status ? status : error_set(error, "%s", failure.text);
		}
	}
	inputs->is_lenient = count > 1 && are_of_a_job(inputs);
	return inputs->is_lenient ? 0 : status;
}

struct source *inputs_open(const struct inputs *inputs, size_t index, struct selector selector,
			   struct error *error)
{
	const struct named_input *named = &inputs->list.items[index];
	struct source *source = NULL;
	struct input input;

	errno = 0;
	if (named->refusal)
		error_set(error, "%s", named->refusal);
	else if (!(named->copy.name ? input_reopen(&input, &named->copy, error)
				    : input_open(&input, named->path, error)))
		source = source_from_input(&input, selector, &drivers_log_grammar, error);
	/* Our own limit is no fault of the file. */
	if (!source && inputs->is_lenient && errno != EMFILE)
		source = source_in_place_of(named->path, error);
	if (source) {
		source->trace.shift = named->shift;
		source->trace.is_one_of_several = inputs->list.count > 1;
	}
	return source;
}

void inputs_make_room(void)
{
	struct rlimit limit;

	if (!getrlimit(RLIMIT_NOFILE, &limit))
		setrlimit(RLIMIT_NOFILE, &(struct rlimit){ limit.rlim_max, limit.rlim_max });
}

int inputs_open_all(const struct inputs *inputs, struct merge *merge, struct selector selector,
		    struct error *error)
{
	inputs_make_room();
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
	for (size_t i = 0; i < inputs->list.count; i++) {
		if (inputs->list.items[i].copy.name)
			input_close(&inputs->list.items[i].copy);
		free(inputs->list.items[i].refusal);
	}
	paths_free(&inputs->paths);
	free(inputs->list.items);
}

bool inputs_include(struct operands files, const char *path)
{
	struct paths paths = { 0 };
	bool is_included = false;
	struct stat in, out;

	/* A terminal or a socket can well be read and written. */
	if (stat(path, &out) || S_ISCHR(out.st_mode) || S_ISSOCK(out.st_mode))
		return false;
	list_paths(files, &paths, &(bool){ false }, &(struct error){ 0 });
	for (size_t i = 0; i < paths.list.count; i++) {
		const char *input = paths.list.items[i];

		is_included |=
			!(strcmp(input, "-") != 0 ? stat(input, &in) : fstat(STDIN_FILENO, &in)) &&
			in.st_dev == out.st_dev && in.st_ino == out.st_ino;
	}
	paths_free(&paths);
	return is_included;
}

void inputs_tell_damage(const struct trace *trace)
{
	for (size_t i = 0; i < trace->damage.count; i++)
		tell("%s: %s", trace->name, trace->damage.items[i]);
	if (trace->skipped_lines && !trace->is_log)
		tell("%s: skipped %s line%s with no event, the first at line %" PRIu64, trace->name,
		     show_count(trace->skipped_lines).text, plural(trace->skipped_lines),
		     trace->first_skipped_line);
}
