/* What the summaries of a QP's traffic have in common, whether counted or sampled from its rings.
 */
#pragma once

#include "model/qp/qp.h"

/* Of any event that has LIFE_OF_QP. */
#define LIFE_OF(call, event) \
	qp_of_process_at((call)->origin, (event)->dev, (event)->qpn, (event)->proc, (event)->since)

/* Members of a struct traffic_counts, from any event that has TRAFFIC_COUNTS. */
#define COUNTS_OF(event)                                                              \
	.requests = (event)->requests, .bytes = (event)->bytes,                       \
	.sent = { (event)->messages, (event)->first_message, (event)->last_message }, \
	.received = { (event)->received, (event)->first_received, (event)->last_received }
