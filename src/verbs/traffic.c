#include "verbs/traffic.h"

#include "verbs/device.h"
#include "verbs/notes_trace.h"
#include "verbs/slab.h"

static struct slab slab = { .id = PARKED_TRAFFIC, .record_size = sizeof(struct shared_traffic) };
static struct shared_traffic nowhere;

struct shared_traffic *traffic_take_place(void)
{
	struct shared_traffic *place = slab_take(&slab);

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
	slab_disown(&slab);
	pulse_disown();
}
