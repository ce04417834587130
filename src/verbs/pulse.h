/* Whether a process is waiting for a completion, and for how long it has waited in all. */
#pragma once

#include "tracepoint/activity.h"
#include "verbs/lock.h"

/* Private until the process has a QP. */
extern struct shared_pulse *_Atomic own_pulse;

/* A QP was made or modified. */
void pulse_set_up(bool is_datagram);

/* Once for each tick of the coarse clock. */
void pulse_found_empty(bool serves_connections, uint64_t time);

void pulse_armed(uint64_t time);

/* Around a wait on a completion channel that blocks. The first gives the second its `since`. */
uint64_t pulse_sleeping(void);
void pulse_woken(uint64_t since);

/* A thread that was cancelled in such a wait never says that it woke. */
void pulse_forget_sleepers(void);

/* `sender` is NULL unless a receive has ended it. */
void pulse_end_wait(struct shared_traffic *sender);

static inline void pulse_completed(struct shared_traffic *sender)
{
	if (unlikely(shared_get(&load_acquire(&own_pulse)->ticks)))
		pulse_end_wait(sender);
}

void pulse_disown(void);
