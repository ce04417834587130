#include "capture/program/desk.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "base/units.h"
#include "capture/host/host.h"
#include "capture/own/facts.h"

#define PATIENCE (30 * NS_PER_S)
#define PAUSE (5 * NS_PER_MS)

static const struct host_files this_host = { "" };

void desk_open(struct shared_desk *desk)
{
	desk->recorder = getpid();
	desk->magic = DESK_MAGIC;
}

void desk_set_path(struct shared_desk *desk, const char *path)
{
	char *whole = realpath(path, NULL);

	snprintf(desk->path, sizeof(desk->path), "%s", whole ? whole : "");
	free(whole);
}

bool desk_is_asked(const struct shared_desk *desk, uint32_t *ticket)
{
	*ticket = desk->asked;
	return *ticket != desk->answered;
}

void desk_answer(struct shared_desk *desk, uint32_t ticket)
{
	desk->answered = ticket;
}

/* NULL unless that descriptor is the memory of a `run` that takes requests. */
static struct shared_session *open_session(int32_t pid, const char *number)
{
	struct host_text name = host_link_name(this_host, "/proc/%d/fd/%s", pid, number);
	int fd = strcmp(name.text, "memfd:rdmatrace (deleted)")
			 ? -1
			 : open(show_as("/proc/%d/fd/%s", pid, number).text, O_RDWR | O_CLOEXEC);
	struct shared_session *session = MAP_FAILED;
	struct stat file;

	if (fd >= 0 && !fstat(fd, &file) && (uint64_t)file.st_size >= sizeof(*session))
		session = mmap(NULL, sizeof(*session), PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	if (fd >= 0)
		close(fd);
	if (session != MAP_FAILED && session->desk.magic == DESK_MAGIC)
		return session;
	if (session != MAP_FAILED)
		munmap(session, sizeof(*session));
	return NULL;
}

/* A `run` under another has the memory of both. */
static struct shared_session *find_held(int32_t pid, bool only_its_own)
{
	struct host_names numbers = host_list(this_host, "/proc/%d/fd", pid);
	struct shared_session *session = NULL;

	for (size_t i = 0; !session && i < numbers.count; i++) {
		session = open_session(pid, numbers.items[i]);
		if (session && only_its_own && session->desk.recorder != pid) {
			munmap(session, sizeof(*session));
			session = NULL;
		}
	}
	host_names_free(&numbers);
	return session;
}

/* The program may have closed its descriptor. */
static struct shared_session *find_named(int32_t pid)
{
	static const char start[] = SESSION_VARIABLE "=";
	struct buf variables = { 0 };
	long recorder = 0;

	host_read_all(this_host, &variables, "/proc/%d/environ", pid);
	for (const char *at = buf_string(&variables); at < variables.data + variables.length;
	     at += strlen(at) + 1)
		if (!strncmp(at, start, strlen(start)))
			recorder = strtol(at + strlen(start), NULL, 10);
	buf_free(&variables);
	return recorder > 0 && recorder <= INT32_MAX ? find_held((int32_t)recorder, true) : NULL;
}

static int explain_absence(int32_t pid, struct error *error)
{
	int failure = host_access(this_host, R_OK, "/proc/%d/fd", pid);

	if (failure == ENOENT)
		return error_set(error, "there is no process %d on this host", pid);
	if (failure)
		return error_set(error, "process %d is another user's: run this as that user", pid);
	return error_set(error, "process %d is not 'rdmatrace run', and does not run under it",
			 pid);
}

static int wait_for_answer(struct shared_session *session, int32_t pid, struct error *error)
{
	struct shared_desk *desk = &session->desk;
	uint32_t ticket = ++desk->asked;

	bell_ring(&session->bell, BELL_LOOK);
	for (uint64_t start = monotonic_now(); (int32_t)(desk->answered - ticket) < 0;) {
		/* It may also just have finished its file, which is then as good. */
		if (host_access(this_host, F_OK, "/proc/%d/exe", desk->recorder) == ENOENT)
			return 0;
		if (monotonic_now() - start > PATIENCE)
			return error_set(
				error,
				"the recorder of process %d, which is process %d, did not "
				"answer within %s: it may be stopped, or wait for its disk",
				pid, desk->recorder, show_duration(PATIENCE).text);
		nanosleep(&(struct timespec){ .tv_nsec = (long)PAUSE }, NULL);
	}
	return 0;
}

int desk_ask(int32_t pid, struct buf *path, struct error *error)
{
	struct shared_session *session = find_held(pid, true);

	if (!session && !(session = find_named(pid)) && !(session = find_held(pid, false)))
		return explain_absence(pid, error);

	struct shared_desk *desk = &session->desk;
	int status = wait_for_answer(session, pid, error);

	buf_add(path, desk->path, strnlen(desk->path, sizeof(desk->path)));
	if (!status && !path->length)
		status = error_set(error,
				   "the state of process %d is saved, but its recording goes to a "
				   "pipe or a device, and cannot be read until it ends",
				   pid);
	munmap(session, sizeof(*session));
	return status;
}
