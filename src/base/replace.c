#include "base/replace.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

int replacement_open(struct replacement *replacement, const char *path, mode_t mode,
		     struct error *error)
{
	struct buf temporary = { 0 };
	struct stat status;
	int fd;

	if (!strcmp(path, "-")) {
		fd = dup(STDOUT_FILENO);
	} else if (!lstat(path, &status) && !S_ISREG(status.st_mode)) {
		fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, mode);
	} else {
		mode_t mask = umask(0);

		umask(mask);
		buf_addf(&temporary, "%s.XXXXXX", path);
		fd = mkostemp(buf_string(&temporary), O_CLOEXEC);
		if (fd >= 0)
			fchmod(fd, mode & ~mask);
	}
	if (fd < 0) {
		error_errno(error, "%s: cannot write", path);
		buf_free(&temporary);
		return -1;
	}
	*replacement =
		(struct replacement){ { .name = path, .fd = fd, .width = 100 }, temporary.data };
	return 0;
}

int replacement_commit(struct replacement *replacement, struct error *error)
{
	const char *path = replacement->out.name;
	int status = output_close(&replacement->out, error);

	if (close(replacement->out.fd) && !status)
		status = error_errno(error, "%s: cannot write", path);
	if (!status && replacement->temporary && rename(replacement->temporary, path))
		status = error_errno(error, "%s: cannot replace it", path);
	if (status && replacement->temporary)
		unlink(replacement->temporary);
	free(replacement->temporary);
	return status;
}

void replacement_abandon(struct replacement *replacement)
{
	buf_free(&replacement->out.buf);
	close(replacement->out.fd);
	if (replacement->temporary)
		unlink(replacement->temporary);
	free(replacement->temporary);
}
