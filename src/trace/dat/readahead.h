/* Reads each stream's next batch on a second thread while the last one is in use. */
#pragma once

#include <pthread.h>

#include "trace/dat/stream.h"

/* Zeroed but for `stream`. While a batch is on order, it all belongs to the readahead. */
struct order {
	struct stream stream;
	struct batch batch;
	bool is_placed;
	bool is_ready;
	struct order *next;
};

/* Zeroed, it reads on the caller's thread, and nothing ahead. */
struct readahead {
	struct workspace workspace; /* the caller's */
	bool has_thread;
	bool is_stopping;
	pthread_t thread;
	pthread_mutex_t lock;
	pthread_cond_t placed;
	pthread_cond_t ready;
	struct order *first, *last;
};

/* If no thread can be had, reading goes on without. */
void readahead_start(struct readahead *readahead);

/* Reading goes on from the same place, on the caller's thread. */
void readahead_stop(struct readahead *readahead);

/* Must come before any order is freed. */
void readahead_free(struct readahead *readahead);

/* Replaces `batch` with the stream's next. Not to be called again after the last. */
void readahead_take(struct readahead *readahead, struct order *order, struct batch *batch);
