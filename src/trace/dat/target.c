#include "trace/dat/target.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/buf.h"
#include "base/map.h"
#include "base/tell.h"
#include "base/units.h"

enum { LONGEST_EXTENSION = 32 };

int target_open(struct target *target, const char *path)
{
	/* Opening lets the kernel judge permissions and links, and changes nothing. */
	int fd = open(path, O_WRONLY | O_NOCTTY | O_CLOEXEC);
	int failure = fd < 0 && (errno != ENOENT || !*path) ? errno : 0;
	struct stat status;

	*target = (struct target){ .name = xstrdup(path), .stream = -1, .held = -1 };
	if (fd >= 0 && !fstat(fd, &status) && !S_ISREG(status.st_mode)) {
		target->stream = fd;
	} else if (fd >= 0) {
		if (!lstat(path, &status) && S_ISLNK(status.st_mode))
			target->path = realpath(path, NULL);
		close(fd);
	}
	if (!target->path)
		target->path = xstrdup(path);
	if (!failure && target->stream < 0)
		target->found = occupant_examine(target->path);
	return failure;
}

int target_open_draft(const struct target *target, struct draft *draft)
{
	int failure = target->stream >= 0 ? draft_open_scratch(draft)
					  : draft_open(draft, target->path, 0600);

	if (!failure)
		draft_lock(draft);
	return failure;
}

static const char *last_part(const char *path)
{
	const char *slash = strrchr(path, '/');

	return slash ? slash + 1 : path;
}

/* Makes `path` with ".MARK" put in at `at`, and "-2" and so on for later tries. */
static const char *marked(struct buf *out, const char *path, const char *at, const char *mark,
			  unsigned try)
{
	struct shown added = try > 1 ? show_as(".%s-%u", mark, try) : show_as(".%s", mark);
	size_t excess = elapsed(NAME_MAX, strlen(last_part(path)) + strlen(added.text));

	out->length = 0;
	buf_add(out, path, (size_t)(at - path) - excess);
	buf_addf(out, "%s%s", added.text, at);
	return buf_string(out);
}

static int take_another_name(struct target *target, struct draft *draft)
{
	const char *path = target->path, *extension = strrchr(last_part(path), '.');
	struct shown pid = show_as("%d", getpid());
	struct buf other = { 0 };
	int failure = EEXIST;

	if (!extension || extension == last_part(path) || strlen(extension) > LONGEST_EXTENSION)
		extension = strchr(path, '\0');
	for (unsigned try = 1; failure == EEXIST; try++)
		failure = draft_create(draft, marked(&other, path, extension, pid.text, try));
	if (failure) {
		buf_free(&other);
		return failure;
	}
	tell("%s is taken by another recording, so this one goes to %s", target->name, other.data);
	free(target->name);
	free(target->path);
	target->name = xstrdup(other.data);
	target->path = other.data;
	return 0;
}

static int set_aside(const struct target *target)
{
	const char *path = target->path, *end = strchr(path, '\0');
	struct buf old = { 0 };
	int failure = EEXIST;

	for (unsigned try = 1; failure == EEXIST; try++)
		failure = move_to_free_name(path, marked(&old, path, end, "old", try));
	if (!failure)
		tell("%s held a recording that rdmatrace did not make or did not finish; it is "
		     "kept as %s",
		     target->name, old.data);
	buf_free(&old);
	return failure;
}

static bool is_same_file(const struct stat *a, const struct stat *b)
{
	return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

static uint64_t changed_at(const struct stat *status)
{
	return (uint64_t)status->st_mtim.tv_sec * NS_PER_S + (uint64_t)status->st_mtim.tv_nsec;
}

/* The number of an inode alone may have been given out again. */
static bool is_as_found(const struct target *target)
{
	const struct stat *found = &target->found.status;
	struct stat now;

	return !occupant_status(target->path, &now) && is_same_file(&now, found) &&
	       now.st_size == found->st_size && changed_at(&now) == changed_at(found);
}

/*
 * All recorders that found the same file want the same temporary name, and only its holder may
 * replace that file. Doing so frees the name, and the next holder finds the file changed. That
 * takes no lock. EEXIST if the place is not to be had.
 */
static int succeed_occupant(const struct target *target, struct draft *draft)
{
	const char *name = last_part(target->path);
	uint64_t key = hash_bytes(name, strlen(name)) ^ changed_at(&target->found.status);
	enum occupant_kind kind = target->found.kind;

	if (kind == OCCUPANT_NONE || kind == OCCUPANT_LIVE)
		return EEXIST;

	int failure = draft_claim(draft, target->path, show_as(".rdmatrace-%" PRIx64, key).text);

	if (failure)
		return failure;
	if (!is_as_found(target))
		return EEXIST;
	if (kind == OCCUPANT_PRECIOUS)
		return set_aside(target) ? EEXIST : draft_create(draft, target->path);
	return draft_replace(draft, target->path);
}

static bool is_still_ours(const struct target *target)
{
	struct stat now;

	return target->held >= 0 && !occupant_status(target->path, &now) &&
	       is_same_file(&now, &target->placed);
}

static int find_place(struct target *target, struct draft *draft)
{
	if (is_still_ours(target))
		return draft_replace(draft, target->path);

	int failure = draft_create(draft, target->path);

	if (failure == EEXIST)
		failure = succeed_occupant(target, draft);
	return failure == EEXIST ? take_another_name(target, draft) : failure;
}

int target_place(struct target *target, struct draft *draft)
{
	if (target->stream >= 0)
		return 0;

	int failure = find_place(target, draft);

	if (failure)
		return failure;
	if (target->held >= 0)
		close(target->held);
	target->found.kind = OCCUPANT_NONE;
	target->held = fcntl(draft->fd, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
	return target->held < 0 || fstat(target->held, &target->placed) ? errno : 0;
}

void target_close(struct target *target)
{
	if (target->stream >= 0)
		close(target->stream);
	if (target->held >= 0)
		close(target->held);
	free(target->name);
	free(target->path);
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
