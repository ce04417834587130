#include "capture/program/watch.h"

#include <unistd.h>

#include "capture/host/host.h"
#include "capture/host/process_stat.h"

#define FIRST_PATIENCE (2 * NS_PER_S)
#define FIRST_PERIOD (8 * NS_PER_S)
#define NOTABLE_LULL (200 * NS_PER_MS)
#define CPU_WINDOW NS_PER_S

enum { MOST_CHANGES = 4, BUSY_PERCENT = 20 };

void watch_take_in(struct watch *watch, const struct shared_file *file,
		   const struct shared_area *area)
{
	if (area->id == PARKED_TRAFFIC) {
		struct parked slab = parked_map(file, area, sizeof(struct shared_traffic));

		if (slab.records)
			*vector_push(&watch->slabs) = (struct watched_slab){ .parked = slab };
	} else if (area->id != PARKED_PULSE) {
		watch->rings.pid = watch->pid;
		watch->rings.is_visible = watch->is_visible;
		ring_watch_take_in(&watch->rings, file, area);
	} else if (!watch->pulse) {
		watch->pulse_memory = parked_map(file, area, sizeof(*watch->pulse));
		watch->pulse = watch->pulse_memory.records;
	}
}

static const struct shared_traffic *record_of(const struct watched_slab *slab, size_t index)
{
	return (const struct shared_traffic *)slab->parked.records + index;
}

/* All but what it is doing. */
static struct pulse_summary read_pulse(const struct watch *watch)
{
	const struct shared_pulse *shared = watch->pulse;
	struct pulse_summary pulse = { .proc = watch->pid,
				       .progress_at = watch->rings.activity.progress_at,
				       .posted_at = watch->rings.activity.posted_at,
				       .polled_at = shared_get(&shared->polled_at),
				       .waited = shared_get(&shared->waited),
				       .usual_wait = shared_get(&shared->second_wait),
				       .limit = watch->alarm_after };

	for (size_t i = 0; i < watch->slabs.count; i++) {
		const struct watched_slab *slab = &watch->slabs.items[i];

		for (size_t k = parked_used(&slab->parked); k--;) {
			const struct shared_traffic *qp = record_of(slab, k);

			pulse.progress_at = max_u64(pulse.progress_at, traffic_progress(qp));
			if (qp->is_datagram && shared_get(&shared->has_connections))
				continue;
			pulse.posted_at = max_u64(pulse.posted_at, shared_get(&qp->last_post));
			pulse.polled_at = max_u64(pulse.polled_at, shared_get(&qp->last_received));
			pulse.polled_at =
				max_u64(pulse.polled_at, shared_get(&qp->last_completion));
		}
	}
	pulse.progress_at = max_u64(pulse.progress_at, shared_get(&shared->progress_at));
	pulse.posted_at = max_u64(pulse.posted_at, shared_get(&shared->posted_at));
	if (shared_get(&shared->ticks) > 1)
		pulse.waiting_since =
			max_u64(shared_get(&shared->waiting_since), pulse.progress_at);
	return pulse;
}

/* Asks /proc, which has forgotten by the time that the process has ended. */
static void glance(struct watch *watch, uint64_t now)
{
	unsigned long stat[STAT_EXIT_CODE + 1];

	if (!watch->is_visible || !process_read_stat(watch->pid, stat) || stat[STAT_STATE] == 'Z')
		return;

	unsigned long state = stat[STAT_STATE];
	uint64_t ticks = stat[STAT_USER_TIME] + stat[STAT_SYSTEM_TIME];
	uint64_t used =
		elapsed(watch->cpu_ticks, ticks) * NS_PER_S / (uint64_t)sysconf(_SC_CLK_TCK);
	uint64_t window = elapsed(watch->cpu_read_at, now);

	watch->runnable = state == 'R' ? watch->runnable + 1 : 0;
	if (state == 'T' || state == 't')
		watch->last_seen = DOING_STOPPED;
	else if (watch->runnable > 1) /* on a crowded host it may get little of the CPU */
		watch->last_seen = DOING_RUNNING;
	else if (watch->cpu_read_at && window >= NOTABLE_LULL)
		watch->last_seen = used >= window / 100 * BUSY_PERCENT ? DOING_RUNNING
				   : state == 'D'		       ? DOING_BLOCKED
								       : DOING_SLEEPING;
	else if (!watch->cpu_read_at)
		watch->last_seen = state == 'R' ? DOING_RUNNING : DOING_SLEEPING;
	if (!watch->cpu_read_at || window >= CPU_WINDOW) {
		watch->cpu_ticks = ticks;
		watch->cpu_read_at = now;
	}
}

/* The tracer does not see a program wait on a channel's descriptor. */
static bool sleeps_on_descriptors(const struct watch *watch)
{
	struct host_text place = host_read((struct host_files){ "" }, "/proc/%d/wchan", watch->pid);

	return watch->is_visible && (strstr(place.text, "poll") || strstr(place.text, "select"));
}

/* Since when it has slept until a CQ has an event; or 0. */
static uint64_t awaiting_since(const struct watch *watch, enum pulse_reason reason)
{
	uint64_t armed_at = shared_get(&watch->pulse->armed_at);

	if (watch->last_seen == DOING_RUNNING)
		return 0;
	if (shared_get(&watch->pulse->sleepers))
		return shared_get(&watch->pulse->sleeping_since);
	if (reason == PULSE_END || reason == PULSE_SIGNAL)
		return watch->is_in_lull && watch->last.doing == DOING_AWAITING
			       ? watch->last.waiting_since
			       : 0;
	return armed_at && sleeps_on_descriptors(watch) ? armed_at : 0;
}

/* A poll of a ring leaves no mark unless it finds something, so only this much can be told. */
static bool may_wait_on_rings(const struct watch *watch, enum pulse_reason reason)
{
	const struct ring_activity *rings = &watch->rings.activity;

	if (!rings->has_connections || rings->leaves_messages)
		return false;
	if (watch->last_seen == DOING_RUNNING)
		return true;
	if (reason == PULSE_END || reason == PULSE_SIGNAL)
		return watch->is_in_lull && watch->last.doing == DOING_PERHAPS_WAITING;
	return rings->has_armed && sleeps_on_descriptors(watch);
}

static struct pulse_summary examine(const struct watch *watch, enum pulse_reason reason,
				    uint64_t now)
{
	struct pulse_summary pulse = read_pulse(watch);
	uint64_t since = awaiting_since(watch, reason);

	pulse.reason = reason;
	pulse.doing = watch->last_seen;
	if (pulse.doing == DOING_STOPPED)
		return pulse;
	if (pulse.waiting_since && elapsed(pulse.polled_at, now) <= POLLING_GAP && !since) {
		pulse.doing = DOING_POLLING;
	} else if (since) {
		pulse.doing = DOING_AWAITING;
		pulse.waiting_since = max_u64(since, pulse.progress_at);
	} else if (may_wait_on_rings(watch, reason)) {
		pulse.doing = DOING_PERHAPS_WAITING;
		pulse.waiting_since = pulse.progress_at;
	}
	return pulse;
}

static void write_traffic(struct watched_slab *slab, struct run_writer *writer, int32_t pid,
			  uint64_t now)
{
	for (size_t i = 0, used = parked_used(&slab->parked); i < used; i++) {
		const struct shared_traffic *qp = record_of(slab, i);
		uint64_t mark = shared_get(&qp->requests) + shared_get(&qp->received);

		if (slab->written.count == i)
			*vector_push(&slab->written) = 0;
		if (mark)
			mark += traffic_progress(qp) + shared_get(&qp->last_completion);
		if (mark && mark != slab->written.items[i])
			run_writer_add_traffic(writer, qp, pid, now);
		slab->written.items[i] = mark;
	}
}

static void end_lull(struct watch *watch, struct run_writer *writer, uint64_t progress_at,
		     uint64_t now)
{
	struct pulse_summary pulse = read_pulse(watch);
	uint64_t length = elapsed(watch->last.progress_at, progress_at);

	pulse.reason = PULSE_RESUMED;
	run_writer_add_pulse(writer, now, &pulse);
	/* A program whose pauses are long is not written about at each of them. */
	watch->patience = max_u64(watch->patience, 2 * length);
	watch->is_in_lull = watch->has_alarmed = false;
	watch->quiet_at = watch->changes = 0;
	watch->last = pulse;
}

void watch_write(struct watch *watch, struct run_writer *writer, enum pulse_reason reason,
		 uint64_t now)
{
	if (!watch->pulse)
		return;
	if (reason != PULSE_END && reason != PULSE_SIGNAL)
		glance(watch, now);

	struct pulse_summary pulse = examine(watch, reason, now);

	if (watch->is_in_lull && pulse.progress_at > watch->last.progress_at) {
		end_lull(watch, writer, pulse.progress_at, now);
		pulse = examine(watch, reason, now);
	}
	for (size_t i = 0; i < watch->slabs.count; i++)
		write_traffic(&watch->slabs.items[i], writer, watch->pid, now);
	ring_watch_write_traffic(&watch->rings, writer, now);
	run_writer_add_pulse(writer, now, &pulse);
	if (reason == PULSE_ASKED || reason == PULSE_ALARM || reason == PULSE_SIGNAL)
		ring_watch_write_outstanding(&watch->rings, writer, now);
	watch->last = pulse;
	watch->written_at = now;
	/* Readers take a state to last until they are told otherwise. */
	watch->is_in_lull = true;
}

static bool has_waited_long(const struct pulse_summary *pulse, uint64_t now)
{
	return is_waiting(pulse->doing) && elapsed(pulse->waiting_since, now) >= FIRST_PATIENCE;
}

static bool is_news(struct watch *watch, uint64_t lull, uint64_t now)
{
	if (lull >= max_u64(watch->quiet_at, max_u64(watch->patience, FIRST_PATIENCE))) {
		watch->quiet_at = 2 * lull;
		return true;
	}
	if ((!watch->quiet_at && !watch->has_alarmed) || watch->changes == MOST_CHANGES)
		return false;

	struct pulse_summary pulse = examine(watch, PULSE_QUIET, now);
	bool has_changed =
		has_waited_long(&pulse, now) != has_waited_long(&watch->last, watch->written_at);

	watch->changes += has_changed;
	return has_changed;
}

bool watch_look(struct watch *watch, struct run_writer *writer, uint64_t now)
{
	/* It may be making progress that cannot be seen. */
	if (!watch->pulse || watch->rings.is_barred)
		return false;

	uint64_t seen_until =
		watch->rings.activity.looked_at ? watch->rings.activity.looked_at : now;
	uint64_t progress_at = read_pulse(watch).progress_at,
		 lull = elapsed(progress_at, seen_until);

	if (!watch->began_at)
		watch->began_at = now;
	if (watch->is_in_lull && progress_at > watch->last.progress_at)
		end_lull(watch, writer, progress_at, now);
	if (watch->cpu_read_at < progress_at) {
		watch->cpu_read_at = 0;
		watch->last_seen = DOING_UNKNOWN;
		watch->runnable = 0;
	}
	if (!progress_at)
		return false;
	if (lull >= NOTABLE_LULL && elapsed(watch->cpu_read_at, now) >= CPU_WINDOW)
		glance(watch, now);
	if (is_news(watch, lull, now)) {
		watch_write(watch, writer, PULSE_QUIET, now);
	} else if (!watch->is_in_lull &&
		   now - watch->began_at >= max_u64(watch->periodic_at, FIRST_PERIOD)) {
		watch->periodic_at = 2 * (now - watch->began_at);
		watch_write(watch, writer, PULSE_PERIODIC, now);
	}
	if (!watch->alarm_after || lull < watch->alarm_after || watch->has_alarmed)
		return false;
	return watch->has_alarmed = true;
}

void watch_free(struct watch *watch)
{
	parked_unmap(&watch->pulse_memory);
	for (size_t i = 0; i < watch->slabs.count; i++) {
		parked_unmap(&watch->slabs.items[i].parked);
		free(watch->slabs.items[i].written.items);
	}
	free(watch->slabs.items);
	ring_watch_free(&watch->rings);
}
