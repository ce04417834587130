#include "capture/program/porter.h"

#include <sys/eventfd.h>

#include "base/thread.h"
#include "capture/own/facts.h"

/* A program that still spins after this asks again. */
#define KEEPING_TIME (100 * NS_PER_MS)

static void set_coarse_time(struct shared_session *session, uint64_t time)
{
	__atomic_store_n(&session->coarse_time, time, __ATOMIC_RELAXED);
}

static void *answer(void *context)
{
	struct porter *porter = context;
	struct shared_session *session = porter->session;
	uint64_t keeps_until = 0, ticked_at = 0;

	for (;;) {
		uint32_t bell = session->bell;
		uint64_t now = monotonic_now();

		if (porter->is_leaving)
			return NULL;
		if (bell & (BELL_LOOK | BELL_DRAIN))
			eventfd_write(porter->fd, 1);
		if (bell & BELL_KEEP_TIME && !keeps_until)
			keeps_until = now + KEEPING_TIME;
		if (keeps_until && now >= keeps_until) {
			keeps_until = 0;
			session->bell &= ~(uint32_t)BELL_KEEP_TIME;
			set_coarse_time(session, 0);
			continue;
		}
		if (keeps_until && now - ticked_at >= COARSE_TICK)
			set_coarse_time(session, ticked_at = now);

		const struct timespec tick = { .tv_nsec = (long)elapsed(now,
									ticked_at + COARSE_TICK) };

		syscall(SYS_futex, &session->bell, FUTEX_WAIT, bell, keeps_until ? &tick : NULL,
			NULL, 0);
	}
}

void porter_start(struct porter *porter, struct shared_session *session)
{
	porter->session = session;
	porter->fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
	porter->has_thread = porter->fd >= 0 && thread_start(&porter->thread, answer, porter);
}

bool porter_take_ringing(struct porter *porter)
{
	eventfd_t ignored;

	eventfd_read(porter->fd, &ignored);
	/* Else a program that makes thousands of queues would get a turn for each. */
	porter->is_deaf = !porter->is_deaf && porter->session->bell & BELL_LOOK;

	uint32_t heard = porter->is_deaf ? BELL_DRAIN : BELL_DRAIN | BELL_LOOK;

	return atomic_fetch_and(&porter->session->bell, ~heard) & (BELL_DRAIN | BELL_LOOK);
}

void porter_stop(struct porter *porter)
{
	if (!porter->session)
		return;
	porter->is_leaving = true;
	/* A change of any bit keeps the thread from going to sleep. */
	porter->session->bell ^= UINT32_C(1) << 31;
	futex_wake_all(&porter->session->bell);
	if (porter->has_thread)
		pthread_join(porter->thread, NULL);
	set_coarse_time(porter->session, 0);
	close(porter->fd);
}
