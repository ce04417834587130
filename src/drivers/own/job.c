/* What `run` says of ranks, their traffic and their waits. */
#include "drivers/own/driver.h"
#include "drivers/own/traffic.h"
#include "model/silent/pulse.h"

static void on_rank(const struct driver_call *call, const struct rdmatrace_rank *rank)
{
	if (rank->rank >= 0)
		program_placed(
			call->origin, rank->proc,
			(struct rank_place){ true, (uint32_t)rank->rank,
					     rank->size > rank->rank ? (uint32_t)rank->size : 0,
					     rank->job, own_text(rank->name) });
}

static void on_traffic(const struct driver_call *call, const struct rdmatrace_traffic *qp)
{
	traffic_counted(LIFE_OF(call, qp), call->record.event,
			&(struct traffic_counts){
				COUNTS_OF(qp),
				.waits = qp->waits,
				.waited = qp->waited,
				.longest_wait = qp->longest_wait,
			});
}

#define BUCKET(qp, n) (qp)->b##n,

static void on_latency(const struct driver_call *call, const struct rdmatrace_latency *qp)
{
	traffic_timed(LIFE_OF(call, qp), call->record.event,
		      &(struct latencies){
			      qp->longest, qp->busy, qp->watched, { EACH_BUCKET(BUCKET, qp) } });
}

static void on_pulse(const struct driver_call *call, const struct rdmatrace_pulse *pulse)
{
	if (pulse->reason > PULSE_RESUMED)
		return;
	pulse_taken(call->origin, call->record.event, pulse->proc,
		    &(struct pulse){
			    .reason = (enum pulse_reason)pulse->reason,
			    .doing = pulse->doing > DOING_PERHAPS_WAITING
					     ? DOING_UNKNOWN
					     : (enum activity)pulse->doing,
			    .progress_at = pulse->progress_at,
			    .posted_at = pulse->posted_at,
			    .polled_at = pulse->polled_at,
			    .waiting_since = pulse->waiting_since,
			    .usual_wait = pulse->usual_wait,
			    .limit = pulse->limit,
		    },
		    pulse->waited);
}

static void on_signal(const struct driver_call *call, const struct rdmatrace_signal *signal)
{
	program_told(call->origin, signal->proc, signal->sent ? signal->sent : call->origin->now);
}

#define HANDLERS(H)                                               \
	H(rdmatrace_rank, on_rank, .flags = EVENT_NOT_RDMA)       \
	H(rdmatrace_traffic, on_traffic, .flags = EVENT_NOT_RDMA) \
	H(rdmatrace_latency, on_latency, .flags = EVENT_NOT_RDMA) \
	H(rdmatrace_pulse, on_pulse, .flags = EVENT_NOT_RDMA)     \
	H(rdmatrace_signal, on_signal, .flags = EVENT_NOT_RDMA)

OWN_DRIVER(job_driver, "rdmatrace", HANDLERS);
