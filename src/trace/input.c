#include "trace/input.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/draft.h"
#include "trace/event.h"
#include "trace/filter.h"

/* Such as UTF-16 inside gzip. */
enum { MAX_FILTERS = 3 };

static ssize_t read_some(struct input *input, void *data, size_t size, struct error *error)
{
	ssize_t got;

	if (input->filter)
		return filter_read(input->filter, data, size, input->damage, error);
	do {
		got = read(input->fd, data, size);
	} while (got < 0 && errno == EINTR);
	return got < 0 ? error_errno(error, "%s: cannot read", input->name) : got;
}

static int read_head(struct input *input, struct error *error)
{
	while (input->head_length < sizeof(input->head)) {
		ssize_t got = read_some(input, input->head + input->head_length,
					sizeof(input->head) - input->head_length, error);

		if (got < 0)
			return -1;
		if (!got)
			break;
		input->head_length += (size_t)got;
	}
	return input->head_length ? 0
				  : error_set(error, "%s: %s", input->name,
					      *input->damage ? input->damage : "it is empty");
}

/* Closes the input on failure. */
static int undo_wrappings(struct input *input, struct error *error)
{
	for (unsigned filters = 0; !read_head(input, error); filters++) {
		struct filter *filter = filters < MAX_FILTERS ? filter_open(input) : NULL;

		if (!filter)
			return 0;
		*input = (struct input){
			.name = input->name, .fd = -1, .filter = filter, .is_file = input->is_file
		};
	}
	input_close(input);
	return -1;
}

int input_open(struct input *input, const char *path, struct error *error)
{
	bool is_stdin = !strcmp(path, "-");
	struct stat status;

	*input = (struct input){ .name = is_stdin ? STANDARD_INPUT : path };
	input->fd = is_stdin ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
			     : open(path, O_RDONLY | O_CLOEXEC);
	if (input->fd < 0)
		return error_errno(error, "%s: cannot open", input->name);
	/* tracefs files look regular, and have size 0. */
	if (!fstat(input->fd, &status) && S_ISREG(status.st_mode) && status.st_size > 0 &&
	    lseek(input->fd, 0, SEEK_CUR) == 0) {
		input->seekable = input->is_file = true;
		input->size = (uint64_t)status.st_size;
	}
	return undo_wrappings(input, error);
}

int input_open_part(struct input *input, int fd, uint64_t offset, struct error *error)
{
	*input = (struct input){ .name = "", .fd = fcntl(fd, F_DUPFD_CLOEXEC, 0) };
	lseek(input->fd, (off_t)offset, SEEK_SET);
	return undo_wrappings(input, error);
}

ssize_t input_read(struct input *input, void *data, size_t size, struct error *error)
{
	ssize_t got;

	if (input->position < input->head_length) {
		got = (ssize_t)min_u64(size, input->head_length - input->position);
		memcpy(data, input->head + input->position, (size_t)got);
	} else {
		got = read_some(input, data, size, error);
	}
	if (got > 0)
		input->position += (uint64_t)got;
	return got;
}

static int copy_rest(struct input *input, int to, const char *folder, struct error *error)
{
	char block[1 << 16];
	ssize_t got;

	while ((got = input_read(input, block, sizeof(block), error)) > 0) {
		for (ssize_t done = 0, wrote; done < got; done += wrote) {
			wrote = write(to, block + done, (size_t)(got - done));
			if (wrote < 0)
				return error_errno(error, "%s: cannot copy it to %s (set TMPDIR)",
						   input->name, folder);
		}
	}
	return (int)got;
}

int input_make_seekable(struct input *input, struct error *error)
{
	const char *folder = scratch_folder();
	struct draft copy;

	if (input->seekable)
		return 0;
	if ((errno = draft_open_scratch(&copy)))
		return error_errno(error, "%s: cannot make a file in %s (set TMPDIR)", input->name,
				   folder);
	if (copy_rest(input, copy.fd, folder, error)) {
		draft_close(&copy);
		return -1;
	}
	input_close(input);
	input->fd = copy.fd;
	input->seekable = input->is_file = true;
	input->size = input->position;
	input->position = 0;
	lseek(copy.fd, (off_t)input->head_length, SEEK_SET);
	return 0;
}

int input_reopen(struct input *input, const struct input *original, struct error *error)
{
	*input = *original;
	input->position = 0;
	input->fd = fcntl(original->fd, F_DUPFD_CLOEXEC, 0);
	if (input->fd < 0)
		return error_errno(error, "%s: cannot open", input->name);
	lseek(input->fd, (off_t)input->head_length, SEEK_SET);
	return 0;
}

void input_close(struct input *input)
{
	if (input->fd >= 0)
		close(input->fd);
	if (input->filter)
		filter_close(input->filter);
	input->fd = -1;
	input->filter = NULL;
}
