#include "base/draft.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/buf.h"
#include "base/leftovers.h"
#include "base/lock.h"
#include "base/units.h"

static int outcome(int status)
{
	return status < 0 ? errno : 0;
}

static char *path_beside(const char *path, const char *name)
{
	const char *slash = strrchr(path, '/');
	struct buf joined = { 0 };

	buf_add(&joined, path, slash ? (size_t)(slash + 1 - path) : 0);
	buf_adds(&joined, name);
	return buf_string(&joined);
}

static struct shown next_hidden_name(void)
{
	static unsigned count;

	return show_as(".rdmatrace-%d-%u", getpid(), count++);
}

static struct shown proc_path(int fd)
{
	return show_as("/proc/self/fd/%d", fd);
}

/* Takes `name` over. Signals must be held. */
static void set_name(struct draft *draft, char *name)
{
	leftovers_forget(draft->name);
	free(draft->name);
	draft->name = name;
	if (name)
		leftovers_add(name);
}

static void remove_name(struct draft *draft)
{
	sigset_t before = leftovers_hold_signals();

	if (draft->name)
		unlink(draft->name);
	set_name(draft, NULL);
	leftovers_release_signals(&before);
}

/* With a standard stream closed, the file would take its number and get our messages. */
static int open_above_stderr(const char *path, int flags, mode_t mode)
{
	int fd = open(path, flags | O_RDWR | O_CLOEXEC, mode);
	int moved = fd >= 0 && fd <= STDERR_FILENO ? fcntl(fd, F_DUPFD_CLOEXEC, 3) : -1;

	if (moved < 0)
		return fd;
	close(fd);
	return moved;
}

static int open_unnamed(const char *path, mode_t mode)
{
	char *folder = path_beside(path, ".");
	int fd = open_above_stderr(folder, O_TMPFILE, mode);

	free(folder);
	/* Only through /proc can it get a name later. */
	if (fd < 0 || !access(proc_path(fd).text, F_OK))
		return fd;
	close(fd);
	return -1;
}

static int open_named(struct draft *draft, const char *path, mode_t mode)
{
	char *name = path_beside(path, next_hidden_name().text);
	sigset_t before = leftovers_hold_signals();

	draft->fd = open_above_stderr(name, O_CREAT | O_EXCL, mode);

	int failure = outcome(draft->fd);

	if (failure)
		free(name);
	else
		set_name(draft, name);
	leftovers_release_signals(&before);
	return failure;
}

int draft_open(struct draft *draft, const char *path, mode_t mode)
{
	*draft = (struct draft){ .fd = open_unnamed(path, mode) };

	int failure = draft->fd >= 0 ? 0 : EEXIST;

	while (failure == EEXIST)
		failure = open_named(draft, path, mode);
	return failure;
}

const char *scratch_folder(void)
{
	const char *folder = getenv("TMPDIR");

	return folder && *folder ? folder : "/tmp";
}

int draft_open_scratch(struct draft *draft)
{
	/* Files are read on several threads, and the list of leftovers has no lock. */
	static pthread_mutex_t opening = PTHREAD_MUTEX_INITIALIZER;
	struct buf inside = { 0 };

	buf_addf(&inside, "%s/", scratch_folder());
	pthread_mutex_lock(&opening);

	int failure = draft_open(draft, buf_string(&inside), 0600);

	remove_name(draft);
	pthread_mutex_unlock(&opening);
	buf_free(&inside);
	return failure;
}

void draft_lock(struct draft *draft)
{
	draft->is_locked = true;
	lock_hold(draft->fd);
}

/* On NFS and 9p an open file hangs on to the name that it was opened by, and so does its lock. */
static void reopen_as(const struct draft *draft, const char *path)
{
	int fd = open(path, O_RDWR | O_NOFOLLOW | O_CLOEXEC);

	if (fd < 0)
		return;
	if (draft->is_locked)
		lock_hold(fd);
	lseek(fd, lseek(draft->fd, 0, SEEK_CUR), SEEK_SET);
	dup3(fd, draft->fd, O_CLOEXEC);
	close(fd);
}

/* For a file system with no links: an empty file takes the name first. */
static int move_over_placeholder(const char *from, const char *to)
{
	int fd = open(to, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);

	if (fd < 0)
		return errno;
	close(fd);

	int failure = outcome(rename(from, to));

	if (failure)
		unlink(to);
	return failure;
}

/* `draft` is the file that moves, if we have it open. */
static int move(const char *from, const char *to, const struct draft *draft)
{
	int failure = outcome(renameat2(AT_FDCWD, from, AT_FDCWD, to, RENAME_NOREPLACE));

	if (!failure || failure == EEXIST)
		return failure;
	if (link(from, to))
		return errno == EEXIST ? EEXIST : move_over_placeholder(from, to);
	if (draft)
		reopen_as(draft, to);
	unlink(from);
	return 0;
}

int move_to_free_name(const char *from, const char *to)
{
	sigset_t before = leftovers_hold_signals();
	int failure = move(from, to, NULL);

	leftovers_release_signals(&before);
	return failure;
}

static int take_free_name(struct draft *draft, const char *path, bool is_temporary)
{
	sigset_t before = leftovers_hold_signals();
	int failure = draft->name ? move(draft->name, path, draft)
				  : outcome(linkat(AT_FDCWD, proc_path(draft->fd).text, AT_FDCWD,
						   path, AT_SYMLINK_FOLLOW));

	if (!failure)
		set_name(draft, is_temporary ? xstrdup(path) : NULL);
	leftovers_release_signals(&before);
	return failure;
}

int draft_claim(struct draft *draft, const char *path, const char *name)
{
	char *beside = path_beside(path, name);
	int failure = take_free_name(draft, beside, true);

	free(beside);
	return failure;
}

int draft_create(struct draft *draft, const char *path)
{
	return take_free_name(draft, path, false);
}

int draft_replace(struct draft *draft, const char *path)
{
	int failure = draft->name ? EEXIST : draft_create(draft, path);

	if (failure != EEXIST)
		return failure;
	/* Only a file with a name can take the place of another. */
	while (!draft->name && failure == EEXIST)
		failure = draft_claim(draft, path, next_hidden_name().text);
	if (!draft->name)
		return failure;

	sigset_t before = leftovers_hold_signals();

	failure = outcome(rename(draft->name, path));
	if (!failure)
		set_name(draft, NULL);
	leftovers_release_signals(&before);
	return failure;
}

void draft_close(struct draft *draft)
{
	if (draft->fd >= 0)
		close(draft->fd);
	remove_name(draft);
	*draft = (struct draft){ .fd = -1 };
}
