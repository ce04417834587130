#include "verbs/pulse.h"

#include "tracepoint/runtime.h"

/* A program that drains its CQ, computes, and polls again has not waited in between. */
enum { LEAST_TICKS = 3 };
#define LONGEST_TICK (20 * NS_PER_MS)

static struct shared_pulse unshared;
static atomic_bool is_parked;
struct shared_pulse *_Atomic own_pulse = &unshared;

void pulse_set_up(bool is_datagram)
{
	if (!atomic_exchange(&is_parked, true)) {
		struct shared_pulse *parked = rdmatrace_park(PARKED_PULSE, sizeof(*parked), 1);

		if (parked)
			own_pulse = parked;
	}

	struct shared_pulse *pulse = own_pulse;

	/* The thread that opened the device may have ended. */
	rdmatrace_hold_lifeline();
	if (!is_datagram)
		shared_set(&pulse->has_connections, true);
	shared_set(&pulse->progress_at, rdmatrace_clock());
	shared_set(&pulse->ticks, 0);
}

static void go_on_waiting(struct shared_pulse *pulse, uint64_t since, uint64_t spent,
			  uint64_t ticks)
{
	if (!shared_get(&pulse->ticks)) {
		shared_set(&pulse->waiting_since, since);
		shared_set(&pulse->spent, 0);
	}
	shared_add(&pulse->spent, spent);
	shared_add(&pulse->ticks, ticks);
}

void pulse_found_empty(bool serves_connections, uint64_t time)
{
	struct shared_pulse *pulse = load_acquire(&own_pulse);
	uint64_t gap = elapsed(shared_get(&pulse->polled_at), time);

	/* A thread of UCX polls for datagrams by a timer, whatever the program does. */
	if (!gap || (!serves_connections && shared_get(&pulse->has_connections)))
		return;
	shared_set(&pulse->polled_at, time);
	if (gap > POLLING_GAP)
		shared_set(&pulse->ticks, 0);
	go_on_waiting(pulse, time, shared_get(&pulse->ticks) ? min_u64(gap, LONGEST_TICK) : 0, 1);
}

void pulse_armed(uint64_t time)
{
	shared_set(&own_pulse->armed_at, time);
}

uint64_t pulse_sleeping(void)
{
	struct shared_pulse *pulse = own_pulse;
	uint64_t now = rdmatrace_clock();

	shared_set(&pulse->sleeping_since, now);
	pulse->sleepers++;
	return now;
}

void pulse_woken(uint64_t since)
{
	struct shared_pulse *pulse = own_pulse;
	uint64_t now = rdmatrace_clock(), sleepers = pulse->sleepers;

	while (sleepers && !atomic_compare_exchange_weak(&pulse->sleepers, &sleepers, sleepers - 1))
		continue;
	if (elapsed(shared_get(&pulse->polled_at), since) > POLLING_GAP)
		shared_set(&pulse->ticks, 0);
	shared_set(&pulse->polled_at, now);
	go_on_waiting(pulse, since, elapsed(since, now), LEAST_TICKS);
}

void pulse_forget_sleepers(void)
{
	shared_set(&own_pulse->sleepers, 0);
}

void pulse_end_wait(struct shared_traffic *sender)
{
	struct shared_pulse *pulse = load_acquire(&own_pulse);
	uint64_t spent = shared_get(&pulse->spent), longest = shared_get(&pulse->longest_wait);

	if (atomic_exchange(&pulse->ticks, 0) < LEAST_TICKS)
		return;

	uint64_t length = elapsed(shared_get(&pulse->waiting_since), shared_get(&pulse->polled_at));

	shared_add(&pulse->waited, spent);
	shared_raise(&pulse->second_wait, min_u64(length, longest));
	shared_raise(&pulse->longest_wait, length);
	if (!sender)
		return;
	shared_add(&sender->waits, 1);
	shared_add(&sender->waited, spent);
	shared_raise(&sender->longest_wait, spent);
}

void pulse_disown(void)
{
	own_pulse = &unshared;
	is_parked = false;
}
