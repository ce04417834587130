/* The one answer about all inputs. A run that failed, or that was not seen, is never clean. */
#pragma once

#include "base/alloc.h"
#include "base/util.h"

struct job;

enum result { RESULT_CLEAN, RESULT_INCONCLUSIVE, RESULT_FAULTS };

/* Why a result with no error is not clean. The later ones weigh more. */
enum reservation {
	DOUBT_NONE,
	DOUBT_LOG,	  /* a log cannot show that all went well */
	DOUBT_UNSEEN,	  /* some or all of the traffic */
	DOUBT_UNFINISHED, /* the recording stops before the program does */
	DOUBT_LASTING,	  /* a connection is still down, or an I/O still waits */
	DOUBT_FAILED,
};

struct checked {
	const char *key;  /* in JSON; NULL for one that is only in the sentence */
	const char *noun; /* in the singular */
	uint64_t count;
	bool is_told; /* in the sentence */
};

struct verdict {
	enum result result;
	enum reservation doubt;
	uint64_t processes;
	bool has_objects; /* a region or a QP */
	VECTOR(struct checked) checked;
	VECTOR(char *) not_seen;
};

/* Before --ignore takes the notes away. */
void verdict_list_unseen(struct verdict *verdict, const struct job *job);
/* Once the findings are arranged. */
void verdict_decide(struct verdict *verdict, const struct job *job);

const char *result_name(enum result result);
/* What to record next, or NULL unless the result is inconclusive. */
const char *verdict_advice(const struct verdict *verdict);
void verdict_free(struct verdict *verdict);
