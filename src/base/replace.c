#include "base/replace.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

int replacement_open(struct replacement *replacement, const char *path, mode_t mode,
		     struct error *error)
{
	struct draft draft = { .fd = -1 };
	struct stat status;
	int fd = -1;

	if (!strcmp(path, "-"))
		fd = dup(STDOUT_FILENO);
	else if (!lstat(path, &status) && !S_ISREG(status.st_mode))
		fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, mode);
	else if (!(errno = draft_open(&draft, path, mode)))
		/* NFS tells of a failed write on closing, which must come before the renaming. */
		fd = fcntl(draft.fd, F_DUPFD_CLOEXEC, 0);
	if (fd < 0) {
		error_errno(error, "%s: cannot write", path);
		draft_close(&draft);
		return -1;
	}
	*replacement = (struct replacement){ { .name = path, .fd = fd, .width = 100 }, draft };
	return 0;
}

int replacement_commit(struct replacement *replacement, struct error *error)
{
	const char *path = replacement->out.name;
	struct draft *draft = &replacement->draft;
	int status = output_close(&replacement->out, error);

	if (close(replacement->out.fd) && !status)
		status = error_errno(error, "%s: cannot write", path);
	if (!status && draft->fd >= 0 && (errno = draft_replace(draft, path)))
		status = error_errno(error, "%s: cannot replace it", path);
	draft_close(draft);
	return status;
}

void replacement_abandon(struct replacement *replacement)
{
	buf_free(&replacement->out.buf);
	close(replacement->out.fd);
	draft_close(&replacement->draft);
}
