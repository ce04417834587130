#include "base/output.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "base/progress.h"

enum { NARROWEST = 40, WIDEST = 100 };

static struct output output_to(int fd, const char *name)
{
	struct output output = {
		.name = name, .fd = fd, .is_terminal = isatty(fd), .width = WIDEST
	};
	const char *no_colour = getenv("NO_COLOR"), *terminal = getenv("TERM");
	struct winsize size;

	output.can_redraw = output.is_terminal && !(terminal && !strcmp(terminal, "dumb"));
	output.colour = output.can_redraw && !(no_colour && *no_colour);
	if (output.is_terminal && !ioctl(fd, TIOCGWINSZ, &size) && size.ws_col >= NARROWEST &&
	    size.ws_col < WIDEST)
		output.width = size.ws_col;
	return output;
}

struct output output_stdout(void)
{
	return output_to(STDOUT_FILENO, "standard output");
}

struct output output_stderr(void)
{
	return output_to(STDERR_FILENO, "standard error");
}

struct output output_in_memory(const struct output *style)
{
	return (struct output){ .fd = -1, .colour = style->colour, .width = style->width };
}

void output_flush(struct output *output)
{
	if (output->fd < 0)
		return;
	if (output->is_terminal)
		progress_stop();
	for (size_t done = 0; done < output->buf.length && !output->failure;) {
		ssize_t wrote =
			write(output->fd, output->buf.data + done, output->buf.length - done);

		if (wrote >= 0)
			done += (size_t)wrote;
		else if (errno != EINTR)
			output->failure = errno;
	}
	output->buf.length = 0;
}

int output_close(struct output *output, struct error *error)
{
	output_flush(output);
	buf_free(&output->buf);
	/* A reader that has seen enough, such as head, is no failure. */
	if (!output->failure || output->failure == EPIPE)
		return 0;
	errno = output->failure;
	return error_errno(error, "%s: cannot write", output->name);
}
