#include "verbs/traffic.h"

#include "verbs/device.h"
#include "verbs/notes.h"
#include "verbs/notes_trace.h"

enum { SLAB_RECORDS = 1024 };

static struct shared_traffic *slab, nowhere;
static size_t slab_left;

/* The tally lets `run` stop at the records that were never used. */
static struct shared_traffic *take_from(struct shared_traffic *fresh)
{
	struct shared_traffic *place = NULL;

	tables_lock();
	if (!slab_left && fresh) {
		slab = fresh;
		slab_left = SLAB_RECORDS;
	}
	if (slab_left) {
		place = &slab[SLAB_RECORDS - slab_left--];
		rdmatrace_set_tally(slab, SLAB_RECORDS - slab_left);
	}
	tables_unlock();
	return place;
}

struct shared_traffic *traffic_take_place(void)
{
	struct shared_traffic *place = take_from(NULL);

	if (place)
		return place;

	struct shared_traffic *fresh = rdmatrace_park(PARKED_TRAFFIC, sizeof(*fresh), SLAB_RECORDS);

	place = take_from(fresh);
	if (place != fresh)
		rdmatrace_unpark(fresh);
	if (!place)
		note(NOTE_NOT_PARKED);
	return place ? place : &nowhere;
}

void traffic_begin(const struct queue *sends, bool is_datagram)
{
	struct shared_traffic *traffic = sends->traffic;
	shared_u64 *const figures[] = {
		&traffic->requests,	 &traffic->bytes,	    &traffic->messages,
		&traffic->first_message, &traffic->last_message,    &traffic->last_post,
		&traffic->received,	 &traffic->first_received,  &traffic->last_received,
		&traffic->waits,	 &traffic->waited,	    &traffic->longest_wait,
		&traffic->longest,	 &traffic->last_completion, &traffic->busy,
		&traffic->watched,
	};

	if (traffic == &nowhere || !sends->requests)
		return;
	shared_set(&traffic->since, 0);
	for (size_t i = 0; i < ARRAY_SIZE(figures); i++)
		shared_set(figures[i], 0);
	for (size_t i = 0; i < LATENCY_BUCKETS; i++)
		shared_set(&traffic->buckets[i], 0);
	traffic->qpn = sends->qpn;
	traffic->is_datagram = is_datagram;
	memcpy(traffic->dev, sends->device->name, sizeof(traffic->dev));
	shared_set(&traffic->since, rdmatrace_clock());
}

#define COPY_FIELD(type, name, ...) .name = summary.name,

static void write_counts(struct traffic_summary summary)
{
	if (summary.requests || summary.received)
		EMIT(rdmatrace_traffic, FIELDS_rdmatrace_traffic(COPY_FIELD, ));
}

static void write_latencies(struct latency_summary summary)
{
	if (summary.longest)
		EMIT(rdmatrace_latency, FIELDS_rdmatrace_latency(COPY_FIELD, ));
}

static void traffic_write(const struct queue *sends)
{
	if (!shared_get(&sends->traffic->since))
		return;
	write_counts(traffic_summarise(sends->traffic, rdmatrace_pid()));
	write_latencies(latency_summarise(sends->traffic, rdmatrace_pid()));
}

void traffic_end(const struct queue *sends)
{
	struct shared_traffic *traffic = sends->traffic;

	traffic_write(sends);
	shared_raise(&own_pulse->progress_at, traffic_progress(traffic));
	shared_raise(&own_pulse->posted_at,
		     traffic->is_datagram ? 0 : shared_get(&traffic->last_post));
	shared_set(&traffic->since, 0);
}

void traffic_disown(void)
{
	slab_left = 0;
	pulse_disown();
}
