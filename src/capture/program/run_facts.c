#include "capture/program/run_facts.h"

#include <unistd.h>

#include "capture/own/facts.h"
#include "tracepoint/shared.h"

#define INDEX(event) INDEX_##event,
enum run_event {
	RING_EVENTS(INDEX) RANK_EVENTS(INDEX) WATCH_EVENTS(INDEX) RUN_EVENTS(INDEX) RUN_EVENT_COUNT
};

/* Their ids end where those of the program's events begin. */
enum { FIRST_ID = FIRST_EVENT_ID - RUN_EVENT_COUNT };

#define PLAIN_EVENT(event) [INDEX_##event] = OWN_EVENT(event),

/* clang-format off */
static const struct own_event events[RUN_EVENT_COUNT] = {
	RING_EVENTS(PLAIN_EVENT) RANK_EVENTS(PLAIN_EVENT) WATCH_EVENTS(PLAIN_EVENT)
	[INDEX_rdmatrace_exit] = OWN_EVENT(rdmatrace_exit),
	[INDEX_rdmatrace_frame] =
		OWN_EVENT(rdmatrace_frame, .recorded = OWN_RECORD(rdmatrace_frame)),
	[INDEX_rdmatrace_overflow] = OWN_EVENT(rdmatrace_overflow),
};
/* clang-format on */

void run_facts_add_formats(struct dat_writer *writer)
{
	for (unsigned i = 0; i < RUN_EVENT_COUNT; i++) {
		struct buf text = { 0 };

		own_event_format(&events[i], FIRST_ID + i, &text);
		dat_writer_add_format(writer, FACT_SYSTEM, buf_string(&text));
		buf_free(&text);
	}
}

static void pack(struct buf *record, enum run_event event, int32_t pid,
		 const union fact_value *values)
{
	own_event_pack(&events[event], FIRST_ID + event, pid, values, record);
}

void pack_exit(struct buf *record, int32_t pid, enum process_end how)
{
	pack(record, INDEX_rdmatrace_exit, pid,
	     (union fact_value[]){ { .number = pid }, { .number = how } });
}

void pack_frame(struct buf *record, uint64_t stack, int32_t depth, const struct named_frame *frame)
{
	pack(record, INDEX_rdmatrace_frame, getpid(),
	     (union fact_value[]){ { .number = (int64_t)stack },
				   { .number = (int64_t)frame->offset },
				   { .number = depth },
				   { .number = frame->line },
				   { frame->function },
				   { frame->module },
				   { frame->file } });
}

void pack_overflow(struct buf *record, uint64_t lost_so_far)
{
	pack(record, INDEX_rdmatrace_overflow, getpid(),
	     &(union fact_value){ .number = (int64_t)lost_so_far });
}

#define VALUE(type, name, ...) SCHEMA_FIELD(VALUE_, type, name)
#define VALUE_(name, kind, ...) VALUE_##kind(values->name),
#define VALUE_TEXT(value) \
	{                 \
		value     \
	}
#define VALUE_NUMBER(value)                \
	{                                  \
		.number = (int64_t)(value) \
	}
#define VALUE_ENUM VALUE_NUMBER
#define PACK(event) \
	pack(record, INDEX_##event, values->proc, (union fact_value[]){ FIELDS_##event(VALUE, ) })

void pack_traffic(struct buf *record, const struct traffic_summary *values)
{
	PACK(rdmatrace_traffic);
}

void pack_latency(struct buf *record, const struct latency_summary *values)
{
	PACK(rdmatrace_latency);
}

void pack_ring(struct buf *record, const struct ring_summary *values)
{
	PACK(rdmatrace_ring);
}

void pack_ring_request(struct buf *record, const struct ring_request_summary *values)
{
	PACK(rdmatrace_ring_request);
}

void pack_pulse(struct buf *record, const struct pulse_summary *values)
{
	PACK(rdmatrace_pulse);
}

void pack_rank(struct buf *record, int32_t pid, const struct placement *place)
{
	pack(record, INDEX_rdmatrace_rank, getpid(),
	     (union fact_value[]){ { .number = pid },
				   { .number = place->rank },
				   { .number = place->size },
				   { .number = (int64_t)place->job },
				   { place->name ? place->name : "-" } });
}

void pack_signal(struct buf *record, int32_t pid, int signal, uint64_t sent)
{
	pack(record, INDEX_rdmatrace_signal, getpid(),
	     (union fact_value[]){
		     { .number = pid }, { .number = signal }, { .number = (int64_t)sent } });
}
