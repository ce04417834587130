#include "tracepoint/internal.h"

/* So many readings in one tick make it cheaper for `run` to keep the time. */
enum { MANY_READINGS = 64 };
enum { MOST_TICKS_TO_READ = 512 };

_Thread_local struct rdmatrace_anchor rdmatrace_anchor;

uint64_t rdmatrace_drop_anchor(void)
{
	uint64_t scale = rdmatrace_session ? atomic_load(&rdmatrace_session->tick_scale) : 0;

	if (!scale)
		return rdmatrace_clock();

	uint64_t before = counter_glance(), time = rdmatrace_clock(), after = counter_glance();

	/* An interrupt in between would make every reading from this anchor that much early. */
	if (after - before > MOST_TICKS_TO_READ)
		return time;
	rdmatrace_anchor.time = time;
	rdmatrace_anchor.scale = scale;
	atomic_signal_fence(memory_order_seq_cst);
	/* The later one, so that the quick clock is behind and not ahead. */
	rdmatrace_anchor.ticks = after;
	return time;
}

uint64_t rdmatrace_own_coarse_clock(void)
{
	static _Atomic uint64_t ticked_at, readings;

	if (!rdmatrace_session)
		return 0;

	uint64_t now = rdmatrace_quick_clock(), time = ticked_at;

	if (elapsed(time, now) >= COARSE_TICK) {
		ticked_at = time = now;
		readings = 0;
	}
	if (readings < MANY_READINGS)
		readings++;
	else
		bell_ring(&rdmatrace_session->bell, BELL_KEEP_TIME);
	return time;
}
