#include "capture/program/collector.h"

#include <sys/mman.h>

#include "capture/host/process.h"
#include "capture/program/drain.h"
#include "capture/program/lineup.h"
#include "capture/program/porter.h"
#include "capture/program/untraced.h"

#define LIVENESS_INTERVAL (10 * NS_PER_MS)
#define LIVENESS_SHARE (200 * NS_PER_US) /* of the interval for each process, if that is longer */
#define WATCH_INTERVAL (200 * NS_PER_MS)
#define SHORTEST_PAUSE (2 * NS_PER_MS)
/* Posts and polls ring no bell, so processes are still looked at. */
#define LONGEST_PAUSE (NS_PER_S / 3)
#define PAUSE_BESIDE_RINGS (NS_PER_S / 4)
#define PAUSE_ALONE NS_PER_S

enum { LEAST_RING_SIZE = 32 << 10 };

struct block {
	enum block_state state; /* as we last took it in */
	struct process *process;
	struct shared_area area;
	struct thread_ring ring;
	uint64_t dumped; /* the hash of what DUMP_BEFORE_KILL wrote */
};

struct collector {
	struct drain drain;
	struct shared_session *session;
	struct shared_file file;
	int32_t command; /* 0 once its end is written */
	uint32_t changes;
	VECTOR(struct block) blocks;
	struct lineup lineup;
	uint64_t turned_at, checked_at, tallied_at, watched_at;
	int32_t alarmed;		  /* a pid, until it is taken */
	uint64_t past_requests, requests; /* of the arrays that are gone; as last written */
	uint64_t lost;			  /* of the session's count */
	bool is_finishing;
	struct porter porter;
	uint64_t rung_at;
	bool has_mute_ring;
};

struct collector *collector_open(struct run_writer *writer, const struct collector_options *options,
				 struct error *error)
{
	struct collector *collector = xcalloc(1, sizeof(*collector));

	if (shared_file_open(&collector->file, error)) {
		collector_free(collector);
		return NULL;
	}

	struct shared_session *session = collector->session = collector->file.session;

	session->wants_all = options->wants_all;
	session->checks_buffers = options->checks_buffers;
	for (session->ring_size = LEAST_RING_SIZE; session->ring_size < options->ring_size;)
		session->ring_size *= 2;
	session->takes_ticks = collector->drain.takes_ticks = counter_is_trusted();
	collector->drain.writer = writer;
	collector->drain.session = session;
	collector->drain.ring_size = session->ring_size;
	collector->lineup = (struct lineup){ &collector->file, self_pid_namespace(),
					     .hang_after = options->hang_after };
	collector->rung_at = collector->turned_at = drain_begin(&collector->drain);
	porter_start(&collector->porter, session);
	return collector;
}

void collector_set_command(struct collector *collector, int32_t pid)
{
	collector->command = pid;
}

static struct block *block_at(struct collector *collector, uint32_t index)
{
	while (collector->blocks.count <= index)
		*vector_push(&collector->blocks) = (struct block){ 0 };
	return &collector->blocks.items[index];
}

static struct process *take_in_member(struct collector *collector, uint32_t index)
{
	if (index >= MAX_BLOCKS || collector->session->blocks[index].state != BLOCK_MEMBER)
		return NULL;

	struct block *block = block_at(collector, index);

	if (!block->state)
		*block = (struct block){ BLOCK_MEMBER,
					 .process = lineup_add_member(&collector->lineup, index) };
	return block->state == BLOCK_MEMBER ? block->process : NULL;
}

static void take_in_area(struct collector *collector, uint32_t index, enum block_state state)
{
	struct block block = { state, .area = collector->session->blocks[index].area };

	block.process = take_in_member(collector, block.area.member);
	if (!block.process)
		return;
	if (state == BLOCK_RING) {
		block.area.size = sizeof(struct shared_ring) + collector->drain.ring_size;
		block.ring.shared =
			shared_file_map(&collector->file, block.area.offset, block.area.size);
		if (!block.ring.shared)
			collector->session->refusals++;
	}
	if (state == BLOCK_PARKED && watch_wants(&block.area))
		watch_take_in(&block.process->watch, &collector->file, &block.area);
	*block_at(collector, index) = block;
}

/* As against the tracer's running figures. */
static bool holds_events(const struct block *block)
{
	return (block->state == BLOCK_PARKED || block->state == BLOCK_RELEASED) &&
	       !watch_wants(&block->area);
}

static void free_block(struct collector *collector, uint32_t index)
{
	struct block *block = block_at(collector, index);

	if (block->ring.shared)
		munmap(block->ring.shared, block->area.size);
	if (holds_events(block))
		collector->past_requests += shared_file_tally(&collector->file, &block->area);
	if (block->area.size)
		shared_file_discard(&collector->file, &block->area);
	*block = (struct block){ 0 };
	collector->session->stops[index].sent_at = 0;
	collector->session->blocks[index].state = BLOCK_FREE;
	if (index < collector->session->likely_free)
		collector->session->likely_free = index;
}

static void take_in_blocks(struct collector *collector)
{
	struct shared_session *session = collector->session;

	if (collector->changes == session->changes)
		return;
	collector->changes = session->changes;
	for (uint32_t i = 0; i < session->block_limit && i < MAX_BLOCKS; i++) {
		enum block_state state = session->blocks[i].state;

		if (state == BLOCK_MEMBER)
			take_in_member(collector, i);
		else if (state > BLOCK_MEMBER && !block_at(collector, i)->state)
			take_in_area(collector, i, state);
		if (state == BLOCK_RELEASED)
			free_block(collector, i);
	}
}

static void write_tally(struct collector *collector, uint64_t now)
{
	uint64_t requests = collector->past_requests;

	if (collector->tallied_at == now)
		return;
	for (size_t i = 0; i < collector->blocks.count; i++)
		if (holds_events(&collector->blocks.items[i]))
			requests += shared_file_tally(&collector->file,
						      &collector->blocks.items[i].area);
	if (requests != collector->requests)
		run_writer_add_fact(collector->drain.writer, now, FACT_TALLY,
				    &(union fact_value){ .number = (int64_t)requests });
	collector->requests = requests;
	collector->tallied_at = now;
}

static void dump_parked(struct collector *collector, struct block *block, uint64_t time,
			enum dump dump)
{
	struct buf live = { 0 };
	size_t size =
		parked_copy_live(&collector->file, &block->area, block->process->first.pid, &live);
	uint64_t hash = hash_bytes(buf_span(&live).text, live.length);

	if (dump != DUMP_BEFORE_KILL || hash != block->dumped)
		for (size_t at = 0; at < live.length; at += size)
			drain_record(&collector->drain, time, live.data + at, size);
	block->dumped = dump == DUMP_BEFORE_KILL ? hash : 0;
	buf_free(&live);
}

static void announce_end(struct collector *collector, struct process *process, uint64_t time)
{
	const struct shared_stop *stop = &collector->session->stops[process->member];

	if (stop->sent_at)
		run_writer_add_signal(collector->drain.writer, stop->sent_at, process->first.pid,
				      (int)stop->signal);
	watch_write(&process->watch, collector->drain.writer, PULSE_END, time);
	for (size_t i = 0; process->end.how == PROCESS_KILLED && i < collector->blocks.count; i++) {
		struct block *block = &collector->blocks.items[i];

		if (block->process == process && holds_events(block))
			dump_parked(collector, block, time, DUMP_BEFORE_KILL);
	}
	if (process->end.how != PROCESS_REPLACED) {
		write_tally(collector, time);
		run_writer_add_fact(collector->drain.writer, time, FACT_ENDING,
				    fact_of_ending(process->first.pid, &process->end).of);
		if (process->first.pid == collector->command && process->watch.is_visible)
			collector->command = 0;
	}
	run_writer_add_exit(collector->drain.writer, time, process->first.pid, process->end.how);
}

static int by_replacement(const void *a, const void *b)
{
	uint64_t left = (*(struct process *const *)a)->replaced_at;
	uint64_t right = (*(struct process *const *)b)->replaced_at;

	return (left > right) - (left < right);
}

/* A process that calls exec keeps its id, so its end must come before its successor's events. */
static void drain_with_ends(struct collector *collector, uint64_t now)
{
	struct process **processes = collector->lineup.all.items;
	size_t count = collector->lineup.all.count;

	if (count)
		qsort(processes, count, sizeof(struct process *), by_replacement);
	for (size_t i = 0; i < count; i++) {
		if (!processes[i]->replaced_at || processes[i]->replaced_at > now)
			continue;
		processes[i]->is_gone = true;
		processes[i]->end.how = PROCESS_REPLACED;
		drain_until(&collector->drain, processes[i]->replaced_at - 1);
		announce_end(collector, processes[i], processes[i]->replaced_at - 1);
	}
	drain_until(&collector->drain, now);
	for (size_t i = 0; i < count; i++)
		ring_watch_write_found(&processes[i]->watch.rings, collector->drain.writer, now);
	for (size_t i = 0; i < count; i++)
		if (processes[i]->is_gone &&
		    (!processes[i]->replaced_at || processes[i]->replaced_at > now))
			announce_end(collector, processes[i], now);
}

/* Blocks are freed last, as the next owner of a member's may take a lifeline at once. */
static void forget_the_gone(struct collector *collector)
{
	VECTOR(uint32_t) blocks = { 0 };

	for (uint32_t i = 0; i < collector->blocks.count; i++)
		if (collector->blocks.items[i].state && collector->blocks.items[i].process->is_gone)
			*vector_push(&blocks) = i;
	lineup_forget_the_gone(&collector->lineup);
	for (size_t i = 0; i < blocks.count; i++)
		free_block(collector, blocks.items[i]);
	free(blocks.items);
}

/* What the counters have gained was lost since the last turn began. */
static void count_loss(struct collector *collector, uint64_t without_ring, uint64_t counted_at)
{
	struct drain *drain = &collector->drain;

	if (drain->lost)
		run_writer_lose(drain->writer, collector->turned_at, counted_at, drain->lost);
	drain->lost = 0;
	if (without_ring <= collector->lost)
		return;
	if (!collector->lost)
		run_writer_add_unavailable(
			drain->writer, "the events of some threads",
			collector->file.is_limited
				? "'ulimit -f' left no room for their shared memory"
				: "no shared memory could be mapped for them");
	run_writer_leave_unrecorded(drain->writer, collector->turned_at, counted_at,
				    without_ring - collector->lost);
	collector->lost = without_ring;
}

static void watch_processes(struct collector *collector, uint64_t now)
{
	for (size_t i = 0; i < collector->lineup.all.count; i++) {
		struct process *process = collector->lineup.all.items[i];

		if (!process->end.dead_by &&
		    watch_look(&process->watch, collector->drain.writer, now))
			collector->alarmed = process->first.pid;
	}
	collector->watched_at = now;
}

static void dump_all(struct collector *collector, enum dump dump, uint64_t now)
{
	static const enum pulse_reason reasons[] = { [DUMP_NOW] = PULSE_ASKED,
						     [DUMP_ALARM] = PULSE_ALARM,
						     [DUMP_BEFORE_KILL] = PULSE_SIGNAL };

	for (size_t i = 0; i < collector->lineup.all.count; i++)
		watch_write(&collector->lineup.all.items[i]->watch, collector->drain.writer,
			    reasons[dump], now);
	for (size_t i = 0; i < collector->blocks.count; i++)
		if (holds_events(&collector->blocks.items[i]))
			dump_parked(collector, &collector->blocks.items[i], monotonic_now(), dump);
}

static void look_at_rings(struct collector *collector, enum dump dump)
{
	take_in_blocks(collector);
	for (size_t i = 0; i < collector->lineup.all.count; i++) {
		struct process *process = collector->lineup.all.items[i];

		if (!process->end.dead_by && !process->replaced_at)
			ring_watch_look(&process->watch.rings, dump || collector->is_finishing);
	}
}

static uint64_t liveness_interval(const struct collector *collector)
{
	return max_u64(LIVENESS_INTERVAL, collector->lineup.all.count * LIVENESS_SHARE);
}

static void include_rings(struct collector *collector)
{
	collector->has_mute_ring = false;
	for (size_t i = 0; i < collector->blocks.count; i++) {
		struct thread_ring *ring = &collector->blocks.items[i].ring;

		if (!ring->shared)
			continue;
		drain_include(&collector->drain, ring);
		collector->has_mute_ring |= !ring->shared->rings_bell;
	}
}

/* The order matters: whatever a process did before a look at the clock is found after it. */
uint64_t collector_turn(struct collector *collector, enum dump dump)
{
	struct shared_session *session = collector->session;
	struct drain *drain = &collector->drain;

	uint64_t began = monotonic_now();

	if (porter_take_ringing(&collector->porter))
		collector->rung_at = began;
	if (began - collector->checked_at >= liveness_interval(collector)) {
		take_in_blocks(collector);
		for (size_t i = 0; i < collector->lineup.all.count; i++)
			lineup_check_liveness(&collector->lineup, collector->lineup.all.items[i],
					      collector->is_finishing);
		collector->checked_at = began;
	}

	look_at_rings(collector, dump);

	uint64_t now = drain_begin(drain), lost = session->lost;

	take_in_blocks(collector);
	include_rings(collector);

	uint64_t counted_at = monotonic_now();

	drain_with_ends(collector, now);
	drain_end(drain);
	forget_the_gone(collector);
	if (dump)
		dump_all(collector, dump, now);
	else if (now - collector->watched_at >= WATCH_INTERVAL)
		watch_processes(collector, now);
	if (dump || now - collector->tallied_at >= NS_PER_S)
		write_tally(collector, now);
	count_loss(collector, lost, counted_at);
	return collector->turned_at = now;
}

void collector_resume(const struct collector *collector)
{
	for (size_t i = 0; i < collector->lineup.all.count; i++)
		lifeline_resume(&collector->lineup.all.items[i]->lifeline);
}

int32_t collector_take_alarm(struct collector *collector)
{
	int32_t pid = collector->alarmed;

	collector->alarmed = 0;
	return pid;
}

const struct pulse_summary *collector_pulse(const struct collector *collector, int32_t pid)
{
	for (size_t i = 0; i < collector->lineup.all.count; i++)
		if (collector->lineup.all.items[i]->first.pid == pid)
			return &collector->lineup.all.items[i]->watch.last;
	return NULL;
}

struct shared_desk *collector_desk(const struct collector *collector)
{
	return &collector->session->desk;
}

static bool has_mute_runtime(const struct collector *collector)
{
	return collector->has_mute_ring || has_mute_types(collector->session);
}

uint64_t collector_pause(const struct collector *collector)
{
	if (collector->drain.is_busy || collector->alarmed)
		return 0;
	if (!porter_hears_all(&collector->porter) || has_mute_runtime(collector))
		return SHORTEST_PAUSE;

	/* What a ring of the bell announces, such as an exit, may take a moment to happen. */
	uint64_t pause = min_u64(3 * (collector->turned_at - collector->rung_at),
				 collector->lineup.all.count ? LONGEST_PAUSE : PAUSE_ALONE);

	for (size_t i = 0; i < collector->lineup.all.count; i++) {
		const struct process *process = collector->lineup.all.items[i];
		const struct ring_watch *rings = &process->watch.rings;

		if (process->must_be_asked || process->end.dead_by)
			pause = min_u64(pause, liveness_interval(collector));
		else if (rings->is_moving && !rings->is_barred)
			pause = min_u64(pause, elapsed(collector->turned_at, rings->due_at));
		else if (rings->arrays.count)
			pause = min_u64(pause, PAUSE_BESIDE_RINGS);
	}
	return max_u64(pause, SHORTEST_PAUSE);
}

int collector_bell(const struct collector *collector)
{
	return collector->porter.fd;
}

void collector_finish(struct collector *collector)
{
	struct run_writer *writer = collector->drain.writer;
	struct demise end = { .status = -1 };

	collector->is_finishing = true;
	collector->checked_at = collector->tallied_at = 0;
	end.dead_by = collector_turn(collector, DUMP_NONE);
	if (collector->command && process_end_of(collector->command, &end))
		run_writer_add_fact(writer, end.dead_by, FACT_ENDING,
				    fact_of_ending(collector->command, &end).of);
	for (size_t i = 0; i < collector->lineup.all.count; i++)
		watch_write(&collector->lineup.all.items[i]->watch, writer, PULSE_PERIODIC,
			    end.dead_by);
	name_untraced_programs(collector->session, writer);
	if (collector->lineup.all.count)
		run_writer_add_unavailable(writer, "processes that outlived the command",
					   "the recording ends when the command does");
	if (collector->session->strangers)
		run_writer_add_unavailable(writer, "some programs' tracepoints",
					   "they were built with another version of rdmatrace");
	if (collector->session->refusals)
		run_writer_add_unavailable(writer, "some events or outstanding requests",
					   "shared memory for them could not be had");
}

void collector_free(struct collector *collector)
{
	if (!collector)
		return;
	porter_stop(&collector->porter);
	for (size_t i = 0; i < collector->blocks.count; i++)
		if (collector->blocks.items[i].ring.shared)
			munmap(collector->blocks.items[i].ring.shared,
			       collector->blocks.items[i].area.size);
	lineup_free(&collector->lineup);
	shared_file_close(&collector->file);
	drain_free(&collector->drain);
	free(collector->blocks.items);
	free(collector);
}
