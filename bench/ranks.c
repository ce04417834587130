/*
 * Usage: ranks FOLDER RANKS CULPRIT
 * Generates a recording for each rank of a job in which CULPRIT is killed. No program made them.
 * Its peers time out and abort, theirs time out in turn, and the launcher stops the rest. Hosts
 * have eight ranks, and clocks that are up to 4 ms wrong. The counts are about those of Open MPI
 * over UCX.
 */
#include <signal.h>
#include <stdio.h>

#include "base/units.h"
#include "capture/own/own_event.h"
#include "schema/events.h"
#include "trace/dat/writer.h"

enum { RANKS_A_HOST = 8, REGIONS = 8, STACKS = 60, DEPTH = 17, RECEIVES = 1024, PID = 4000 };
enum { RC = 2, RESET = 0, INIT, RTR, RTS, SEND = 2, RECEIVE = 128 };

/* A rank is connected to those at these distances. The QP for each faces that of the next. */
static const int distances[] = { 1, -1, 8, -8, 64, -64 };

#define DEATH (10 * NS_PER_S)
#define TIME_OUT (500 * NS_PER_MS)
#define STOP (DEATH + 2 * NS_PER_S)

/* clang-format off */
#define USED(E)              \
	E(rdmatrace_host)    \
	E(rdmatrace_command) \
	E(rdmatrace_rank)    \
	E(rdmatrace_frame)   \
	E(rdmatrace_traffic) \
	E(rdmatrace_latency) \
	E(rdmatrace_pulse)   \
	E(rdmatrace_signal)  \
	E(rdmatrace_tally)   \
	E(rdmatrace_ending)  \
	E(rdmatrace_exit)    \
	E(verbs_reg_mr)      \
	E(verbs_qp)          \
	E(verbs_request)
/* clang-format on */

#define OWN_FIELD_CHARS OWN_FIELD_TEXT
#define OWN_FIELD_CALLER OWN_FIELD_NUMBER
#define INDEX(event) INDEX_##event,
#define DESCRIBE(event) OWN_EVENT(event),
#define DECLARE(event)                \
	struct event {                \
		SCHEMA_MEMBERS(event) \
	};

enum event_index { USED(INDEX) EVENT_COUNT };
static const struct own_event events[] = { USED(DESCRIBE) };
USED(DECLARE)

#define VALUE(type, name, ...) SCHEMA_FIELD(VALUE_, type, name)
#define VALUE_(name, kind, ...) VALUE_##kind(values.name),
#define VALUE_TEXT(value)       \
	{                       \
		.text = (value) \
	}
#define VALUE_CHARS VALUE_TEXT
#define VALUE_NUMBER(value)                \
	{                                  \
		.number = (int64_t)(value) \
	}
#define VALUE_ENUM VALUE_NUMBER
#define VALUE_CALLER VALUE_NUMBER
#define ADD(rank, event, ...)                                                              \
	do {                                                                               \
		const struct event values = { __VA_ARGS__ };                               \
		add(rank, INDEX_##event, (union fact_value[]){ FIELDS_##event(VALUE, ) }); \
	} while (0)

struct rank {
	int number, count, culprit;
	int32_t pid;
	uint64_t boot, now; /* its clock when the job starts, and the time since */
	struct page_builder pages;
	struct buf record;
};

static void must(int failed, const struct error *error)
{
	if (failed) {
		fprintf(stderr, "ranks: %s\n", error->text);
		exit(2);
	}
}

static void add(struct rank *rank, enum event_index index, const union fact_value *values)
{
	rank->record.length = 0;
	own_event_pack(&events[index], index + 1, rank->pid, values, &rank->record);
	rank->now += NS_PER_US;
	page_builder_add(&rank->pages, rank->boot + rank->now, rank->record.data,
			 rank->record.length);
}

static int peer_of(const struct rank *rank, int number, size_t link)
{
	return (number + distances[link] + rank->count) % rank->count;
}

static uint32_t qpn_of(int number, size_t link)
{
	return (uint32_t)(0x100 + number % RANKS_A_HOST * 16) + (uint32_t)link;
}

static struct shown gid_of(int number)
{
	return show_as("fe80::%x", number / RANKS_A_HOST + 1);
}

static void start(struct rank *rank)
{
	int host = rank->number / RANKS_A_HOST;
	int64_t error = (host * 7 % 9 - 4) * (int64_t)NS_PER_MS;
	struct shown name = show_as("node%04d", host);

	ADD(rank, rdmatrace_host, name.text, name.text,
	    (int64_t)(1800000000 * NS_PER_S - rank->boot) + error);
	ADD(rank, rdmatrace_command, rank->pid, rank->number, 1, "solver");
	ADD(rank, rdmatrace_rank, rank->pid, rank->number, rank->count, 1, "4711");
	for (int stack = 1; stack <= STACKS; stack++) {
		for (int depth = 0; depth < DEPTH; depth++) {
			struct shown function = show_as("function_%d_%d", stack % 7, depth);

			ADD(rank, rdmatrace_frame, (uint64_t)stack, depth, stack + depth, 0x1000,
			    function.text,
			    depth < DEPTH - 2 ? "/usr/lib/libtransport.so.0" : "/opt/solver",
			    "solver.c");
		}
	}
	for (uint32_t i = 1; i <= REGIONS; i++)
		ADD(rank, verbs_reg_mr, rank->pid, "mlx5_0", i, 0xa, qpn_of(rank->number, i) << 8,
		    qpn_of(rank->number, i) << 8, (uint64_t)i << 32, (uint64_t)i << 32, 1 << 20,
		    0x7, .duration = i * NS_PER_MS, .stack = i);
}

static void connect_all(struct rank *rank)
{
	for (size_t link = 0; link < ARRAY_SIZE(distances); link++) {
		int peer = peer_of(rank, rank->number, link);
		struct shown own_gid = gid_of(rank->number), peer_gid = gid_of(peer);

		for (uint32_t state = RESET; state <= RTS; state++)
			ADD(rank, verbs_qp, rank->pid, "mlx5_0", qpn_of(rank->number, link), 0xa,
			    .type = RC, .state = state, .access = 0x7, .port = 1,
			    .gid = own_gid.text,
			    .dest_qpn = state < RTR ? 0 : qpn_of(peer, link ^ 1),
			    .dest_gid = state < RTR ? "-" : peer_gid.text, .timeout = 14,
			    .retry_cnt = 7, .rnr_retry = 7, .mtu = 4096,
			    .stack = REGIONS + 1 + state);
	}
}

static void sum_up(struct rank *rank, uint64_t connected, enum pulse_reason reason)
{
	uint64_t first = rank->boot + NS_PER_S, last = rank->boot + DEATH - NS_PER_MS,
		 way = 5 * NS_PER_US;

	for (size_t link = 0; link < ARRAY_SIZE(distances); link++) {
		uint32_t qpn = qpn_of(rank->number, link);

		ADD(rank, rdmatrace_traffic, rank->pid, "mlx5_0", qpn, connected, 1000, 1000 << 16,
		    1000, first, last, 1000, first + way, last + way, .waits = 0);
		ADD(rank, rdmatrace_latency, rank->pid, "mlx5_0", qpn, connected, 4 * way,
		    1000 * way, .b3 = 990, .b5 = 10);
	}
	ADD(rank, rdmatrace_pulse, rank->pid, reason, DOING_POLLING, last, last,
	    rank->boot + rank->now, .waiting_since = last);
}

static void add_request(struct rank *rank, size_t link, enum request_reason reason, uint32_t opcode,
			enum wc_status status)
{
	ADD(rank, verbs_request, rank->pid, "mlx5_0", qpn_of(rank->number, link), reason, rank->now,
	    opcode, status, .posted = rank->boot + rank->now - TIME_OUT + NS_PER_MS,
	    .lkey = qpn_of(rank->number, 1) << 8, .addr = UINT64_C(1) << 32, .length = 64,
	    .total = 64, .sges = 1, .signalled = 1);
}

/* The link to a rank that is `steps` from the culprit; or SIZE_MAX. */
static size_t link_towards(const struct rank *rank, unsigned steps)
{
	for (size_t link = 0; link < ARRAY_SIZE(distances); link++) {
		int peer = peer_of(rank, rank->number, link);

		for (size_t next = 0; next < ARRAY_SIZE(distances); next++)
			if ((steps ? peer_of(rank, peer, next) : peer) == rank->culprit)
				return link;
	}
	return SIZE_MAX;
}

static void end(struct rank *rank, uint64_t connected)
{
	unsigned steps = link_towards(rank, 0) == SIZE_MAX;
	size_t link = rank->number == rank->culprit ? SIZE_MAX : link_towards(rank, steps);
	int signal = rank->number == rank->culprit ? SIGKILL : link != SIZE_MAX ? SIGABRT : SIGTERM;

	rank->now = signal == SIGKILL	? DEATH
		    : signal == SIGTERM ? STOP
					: DEATH + (steps + 1) * (TIME_OUT + 50 * NS_PER_MS);
	if (signal == SIGTERM)
		ADD(rank, rdmatrace_signal, -1, signal, rank->boot + rank->now);
	if (signal == SIGABRT) {
		add_request(rank, link, REQUEST_FAILED, SEND, WC_RETRY_EXCEEDED);
		add_request(rank, link, REQUEST_FAILED, RECEIVE, WC_FLUSH);
	}
	sum_up(rank, connected, signal == SIGTERM ? PULSE_SIGNAL : PULSE_END);
	for (size_t i = 0; i < RECEIVES; i++)
		add_request(rank, i % ARRAY_SIZE(distances), REQUEST_OUTSTANDING, RECEIVE, 0);
	ADD(rank, rdmatrace_tally, ARRAY_SIZE(distances) * 2000 + RECEIVES);
	ADD(rank, rdmatrace_ending, rank->pid, -1, signal, rank->boot + rank->now - 5 * NS_PER_MS,
	    rank->boot + rank->now);
	ADD(rank, rdmatrace_exit, rank->pid, PROCESS_KILLED);
}

static void write_rank(const char *folder, struct rank *rank)
{
	struct page_layout layout = page_layout_native(4096);
	struct buf text = { 0 };
	struct error error;

	buf_addf(&text, "%s/4711.%d.dat", folder, rank->number);

	struct dat_writer *writer = dat_writer_open(buf_string(&text), &layout, "mono", &error);

	must(!writer, &error);
	for (unsigned i = 0; i < EVENT_COUNT; i++) {
		rank->record.length = 0;
		own_event_format(&events[i], i + 1, &rank->record);
		dat_writer_add_format(writer, i < INDEX_verbs_reg_mr ? "rdmatrace" : "verbs",
				      buf_string(&rank->record));
	}
	rank->pages = page_builder_open(&layout, 0, dat_writer_pages(writer));
	start(rank);
	connect_all(rank);
	end(rank, rank->boot + rank->now);
	page_builder_close(&rank->pages);
	must(dat_writer_finish(writer, &error), &error);
	dat_writer_free(writer);
	buf_free(&rank->record);
	buf_free(&text);
}

int main(int argc, char **argv)
{
	uint64_t count, culprit;

	if (argc != 4 || !parse_number(argv[2], &count) || !parse_number(argv[3], &culprit) ||
	    count < 256 || count > 1 << 20 || culprit >= count) {
		fputs("Usage: ranks FOLDER RANKS CULPRIT, with 256 ranks or more\n", stderr);
		return 2;
	}
	for (int number = 0; number < (int)count; number++)
		write_rank(argv[1],
			   &(struct rank){
				   .number = number,
				   .count = (int)count,
				   .culprit = (int)culprit,
				   .pid = PID + number % RANKS_A_HOST,
				   .boot = (uint64_t)(1000 + number / RANKS_A_HOST * 37 % 5000) *
					   NS_PER_S });
	return 0;
}
