/* The events of the system "rdmatrace" on ranks, traffic and waiting. See field.h. */
#pragma once

#include "schema/enums.h"
#include "schema/field.h"

/* clang-format off */

/* Both `run` and the tracer write these. */
#define RANK_EVENTS(E)       \
	E(rdmatrace_rank)    \
	E(rdmatrace_traffic) \
	E(rdmatrace_latency)

/* Only `run` writes these. */
#define WATCH_EVENTS(E)    \
	E(rdmatrace_pulse) \
	E(rdmatrace_signal)

#define FIELDS_rdmatrace_rank(F, TAIL)           \
	F(INT, proc, 7)                          \
	F(INT, rank, 0)                          \
	F(INT, size, 0) /* 0 if it is unknown */ \
	F(HEX64, job, 0)                         \
	F(LAST_TEXT, name, "-")

/* `since` is a time within the life of the QP. */
#define LIFE_OF_QP(F)        \
	F(INT, proc, 7)      \
	F(TEXT, dev, "rxe0") \
	F(HEX32, qpn, 0x11)  \
	F(U64, since, 0)

/* Each count is for the whole life so far. A message is a request that takes a receive. */
#define TRAFFIC_COUNTS(F)         \
	F(U64, requests, 0)       \
	F(U64, bytes, 0)          \
	F(U64, messages, 0)       \
	F(U64, first_message, 0)  \
	F(U64, last_message, 0)   \
	F(U64, received, 0)       \
	F(U64, first_received, 0) \
	F(U64, last_received, 0)

#define FIELDS_rdmatrace_traffic(F, TAIL) \
	LIFE_OF_QP(F)                     \
	TRAFFIC_COUNTS(F)                 \
	F(U64, waits, 0)                  \
	F(U64, waited, 0)                 \
	F(U64, longest_wait, 0)

/* Bucket n counts the latencies below 1,024 << n nanoseconds, and the last one the rest. */
enum { LATENCY_BUCKETS = 24, LATENCY_SHIFT = 10 };

#define EACH_BUCKET(B, F)                                                        \
	B(F, 0) B(F, 1) B(F, 2) B(F, 3) B(F, 4) B(F, 5) B(F, 6) B(F, 7)          \
	B(F, 8) B(F, 9) B(F, 10) B(F, 11) B(F, 12) B(F, 13) B(F, 14) B(F, 15)    \
	B(F, 16) B(F, 17) B(F, 18) B(F, 19) B(F, 20) B(F, 21) B(F, 22) B(F, 23)

#define BUCKET_FIELD(F, n) F(U64, b##n, 0)

#define FIELDS_rdmatrace_latency(F, TAIL) \
	LIFE_OF_QP(F)                     \
	F(U64, longest, 0)                \
	F(U64, busy, 0)                   \
	F(U64, watched, 0)                \
	EACH_BUCKET(BUCKET_FIELD, F)

#define FIELDS_rdmatrace_pulse(F, TAIL)         \
	F(INT, proc, 7)                         \
	F(ENUM(PULSE_REASONS), reason, "ASKED") \
	F(ENUM(ACTIVITIES), doing, "POLLING")   \
	F(U64, progress_at, 0)                  \
	F(U64, posted_at, 0)                    \
	F(U64, polled_at, 0)                    \
	F(U64, waiting_since, 0)                \
	F(U64, waited, 0)                       \
	F(U64, usual_wait, 0)                   \
	F(U64, limit, 0)

#define FIELDS_rdmatrace_signal(F, TAIL)             \
	F(INT, proc, -1) /* -1 for `run` itself */ \
	F(INT, signal, 15)                           \
	F(U64, sent, 0)

/* clang-format on */
