#include "capture/program/lifeline.h"

#include <stdlib.h>
#include <sys/resource.h>

#include "base/thread.h"
#include "capture/host/host.h"
#include "capture/own/facts.h"

/* For the delays that the scheduler does not count, such as a sleeping core's. */
#define WAKING_TIME (10 * NS_PER_MS)

/* What the scheduler has counted of this thread. */
struct waits {
	uint64_t queued; /* for a CPU, in nanoseconds */
	bool is_known;
};

static struct waits own_waits(void)
{
	struct host_text text = host_read((struct host_files){ "" }, "/proc/thread-self/schedstat");
	char *rest = text.text + strcspn(text.text, " ");
	uint64_t queued = strtoull(rest, &rest, 10), turns = strtoull(rest, NULL, 10);

	return (struct waits){ queued, turns };
}

static long own_sleeps(void)
{
	struct rusage usage = { 0 };

	getrusage(RUSAGE_THREAD, &usage);
	return usage.ru_nvcsw;
}

/* The mutex is the program's to damage, so only its first word is used, as the kernel does. */
static void *await_cut(void *context)
{
	struct lifeline *line = context;
	_Atomic uint32_t *word = &line->shared->word;
	struct waits before = own_waits();
	long sleeps = 0;
	uint32_t value;

	while ((value = *word) & FUTEX_TID_MASK) {
		if (!atomic_compare_exchange_strong(word, &value, value | FUTEX_WAITERS))
			continue;
		if (line->is_dropped)
			return NULL;
		sleeps = -own_sleeps();
		syscall(SYS_futex, word, FUTEX_WAIT, value | FUTEX_WAITERS, NULL, NULL, 0);
		sleeps += own_sleeps();
	}

	uint64_t now = monotonic_now();
	struct waits after = own_waits();

	/* A second sleep means that we were stopped, and without the flag the kernel woke nobody.
	 * Either way we may have woken much later. */
	line->held_until = after.is_known && sleeps == 1 && value & FUTEX_WAITERS
				   ? elapsed(after.queued - before.queued + WAKING_TIME, now)
				   : 0;
	line->is_cut = true;
	bell_ring(line->bell, BELL_LOOK);
	return NULL;
}

/* The word changes too, since a wake alone is lost on a thread that is only about to wait. */
static void rouse(const struct lifeline *line)
{
	line->shared->word &= ~(uint32_t)FUTEX_WAITERS;
	futex_wake_all(&line->shared->word);
}

static void end_thread(struct lifeline *line)
{
	if (!line->has_thread)
		return;
	pthread_join(line->thread, NULL);
	line->has_thread = false;
}

static struct shared_lifeline *line_of(struct shared_session *session, uint32_t member)
{
	unsigned index = session->lifeline_numbers[member] - 1U;

	return index < MAX_LIFELINES ? &session->lifelines[index] : NULL;
}

bool lifeline_watch(struct lifeline *line, struct shared_session *session, uint32_t member)
{
	if (line->has_thread && !line->is_cut)
		return true;
	end_thread(line);
	line->shared = line_of(session, member);
	if (!line->shared || !(line->shared->word & FUTEX_TID_MASK) || !own_waits().is_known)
		return false;
	line->bell = &session->bell;
	line->is_cut = false;
	return line->has_thread = thread_start(&line->thread, await_cut, line);
}

uint64_t lifeline_held_until(struct lifeline *line, bool has_gone)
{
	/* The thread is awake then, but may not have had a CPU yet. */
	if (has_gone && line->has_thread && !(line->shared->word & FUTEX_TID_MASK)) {
		futex_wake_all(&line->shared->word);
		end_thread(line);
	}
	return line->held_until;
}

void lifeline_resume(const struct lifeline *line)
{
	if (line->has_thread)
		rouse(line);
}

void lifeline_give_back(struct shared_session *session, uint32_t member)
{
	struct shared_lifeline *shared = line_of(session, member);

	session->lifeline_numbers[member] = 0;
	if (shared)
		shared->is_taken = false;
}

void lifeline_drop(struct lifeline *line)
{
	if (!line->has_thread)
		return;
	line->is_dropped = true;
	rouse(line);
	end_thread(line);
}
