#include "trace/dat/occupant.h"

#include <fcntl.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "base/lock.h"
#include "trace/dat/encode.h"
#include "trace/recognise.h"

/* Leaves a regular file open in `fd`, if it can be read. */
static int open_status(const char *path, struct stat *status, int *fd)
{
	*fd = -1;
	if (lstat(path, status))
		return -1;
	if (S_ISREG(status->st_mode))
		*fd = open(path, O_RDONLY | O_NONBLOCK | O_NOFOLLOW | O_CLOEXEC);
	return *fd < 0 ? 0 : fstat(*fd, status);
}

int occupant_status(const char *path, struct stat *status)
{
	int fd, result = open_status(path, status, &fd);

	if (fd >= 0)
		close(fd);
	return result;
}

/* Many a cluster's file system keeps each host's locks to that host. */
static bool may_be_running(const struct dat_index *spool, const struct stat *status)
{
	struct utsname host;

	/* It has two names while its recorder moves the lock from one to the other. */
	return status->st_nlink > 1 || lock_test(spool->file.fd) != LOCK_FREE || uname(&host) ||
	       strcmp(host.nodename, spool->host) != 0;
}

/* OCCUPANT_OTHER for any file that we did not write. */
static enum occupant_kind kind_of_ours(int fd, const struct stat *status)
{
	struct trace trace = { .name = "" };
	struct type_table types;
	struct dat_index index = { .trace = &trace,
				   .types = &types,
				   .file = { .fd = fd, .size = (uint64_t)status->st_size } };
	enum occupant_kind kind = OCCUPANT_PRECIOUS;
	struct error error;

	types_init(&types, &trace, (struct selector){ 0 });
	if (index_read(&index, &error) || !encode_has_signed(&index))
		kind = OCCUPANT_OTHER;
	else if (index.spool.is_spool && may_be_running(&index, status))
		kind = OCCUPANT_LIVE;
	else if (!index.spool.is_spool && !trace.damage.count && index.end == index.file.size)
		kind = OCCUPANT_FINISHED;
	index_free(&index);
	types_free(&types);
	trace_release(&trace);
	return kind;
}

struct occupant occupant_examine(const char *path)
{
	struct occupant occupant = { .kind = OCCUPANT_OTHER };
	struct error error;
	int fd;

	if (open_status(path, &occupant.status, &fd))
		occupant.kind = OCCUPANT_NONE;
	else if (fd >= 0 && lock_test(fd) == LOCK_HELD)
		occupant.kind = OCCUPANT_LIVE;
	else if (fd >= 0)
		occupant.kind = kind_of_ours(fd, &occupant.status);
	if (fd >= 0)
		close(fd);
	if (occupant.kind == OCCUPANT_OTHER &&
	    recognise_file(path, advise_any_name, &error) != HOLDS_OTHER)
		occupant.kind = OCCUPANT_PRECIOUS;
	return occupant;
}
