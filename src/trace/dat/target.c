#include "trace/dat/target.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/buf.h"

int target_open(struct target *target, const char *path)
{
	/* Opening lets the kernel judge permissions and links, and changes nothing. */
	int fd = open(path, O_WRONLY | O_NOCTTY | O_CLOEXEC);
	struct stat status;

	*target = (struct target){ .stream = -1 };
	if (fd < 0 && (errno != ENOENT || !*path))
		return errno;
	if (fd >= 0 && !fstat(fd, &status) && !S_ISREG(status.st_mode)) {
		target->stream = fd;
	} else if (fd >= 0) {
		target->path = realpath(path, NULL);
		close(fd);
	}
	if (!target->path)
		target->path = xstrdup(path);
	return 0;
}

int draft_open(const struct target *target, struct draft *draft)
{
	const char *slash = strrchr(target->path, '/'), *scratch = getenv("TMPDIR");
	struct buf name = { 0 };

	if (target->stream >= 0)
		buf_addf(&name, "%s/", scratch && *scratch ? scratch : "/tmp");
	else if (slash)
		buf_add(&name, target->path, (size_t)(slash + 1 - target->path));
	buf_adds(&name, ".rdmatrace-XXXXXX");
	*draft = (struct draft){ .fd = mkostemp(buf_string(&name), O_CLOEXEC) };

	int failure = draft->fd < 0 ? errno : 0;

	if (!failure && target->stream < 0) {
		draft->name = name.data;
		return 0;
	}
	if (!failure)
		unlink(name.data);
	buf_free(&name);
	return failure;
}

int draft_place(const struct target *target, struct draft *draft)
{
	if (draft->name && rename(draft->name, target->path))
		return errno;
	free(draft->name);
	draft->name = NULL;
	return 0;
}

int write_whole(int fd, const void *data, size_t size)
{
	for (size_t done = 0; done < size;) {
		ssize_t written = write(fd, (const char *)data + done, size - done);

		if (written > 0)
			done += (size_t)written;
		else if (!written || errno != EINTR)
			return written ? errno : ENOSPC;
	}
	return 0;
}

void draft_close(struct draft *draft)
{
	if (draft->name)
		unlink(draft->name);
	if (draft->fd >= 0)
		close(draft->fd);
	free(draft->name);
	*draft = (struct draft){ .fd = -1 };
}

void target_close(struct target *target)
{
	if (target->stream >= 0)
		close(target->stream);
	free(target->path);
}
