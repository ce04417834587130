/*
 * A summary lacks what only a peer would ask, such as which region had a key at some time. So each
 * recording that is asked about is read once more, and each question is put as its time comes by.
 */
#pragma once

#include "job/job.h"

/* A later reading of one recording. */
struct recall {
	struct origin *origin; /* feed this; it counts in no total, and no view sees it */
	struct origin *summary;
	struct question *next, *end;
};

/* Once the peers are found. */
struct questions *questions_gather(struct job *job);

/* Which recording to read next. False when no question is left. */
bool questions_next(struct job *job, size_t *recording);

/* For that one. `trace` must last as the first one does. */
struct recall recall_begin(struct job *job, struct trace *trace);

/* Call it before each event. */
void recall_answer_before(struct recall *recall, uint64_t time);
void recall_end(struct recall *recall);

void questions_free(struct questions *questions);
