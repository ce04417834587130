#include "trace/dat/readahead.h"

#include "base/thread.h"

/* Large batches only spare threads from waking each other. */
enum { FITS_THE_CACHE = 96 << 10 };

/* Called, and returns, with the lock held. */
static void fill_first(struct readahead *readahead, struct workspace *workspace)
{
	struct order *order = readahead->first;

	readahead->first = order->next;
	pthread_mutex_unlock(&readahead->lock);
	stream_read(&order->stream, workspace, &order->batch);
	pthread_mutex_lock(&readahead->lock);
	order->is_ready = true;
	pthread_cond_signal(&readahead->ready);
}

static void *work(void *context)
{
	struct readahead *readahead = context;
	struct workspace workspace = { 0 };

	pthread_mutex_lock(&readahead->lock);
	while (!readahead->is_stopping) {
		if (readahead->first)
			fill_first(readahead, &workspace);
		else
			pthread_cond_wait(&readahead->placed, &readahead->lock);
	}
	pthread_mutex_unlock(&readahead->lock);
	workspace_free(&workspace);
	return NULL;
}

void readahead_start(struct readahead *readahead)
{
	pthread_mutex_init(&readahead->lock, NULL);
	pthread_cond_init(&readahead->placed, NULL);
	pthread_cond_init(&readahead->ready, NULL);
	readahead->has_thread = thread_start(&readahead->thread, work, readahead);
}

void readahead_stop(struct readahead *readahead)
{
	if (!readahead->has_thread)
		return;
	pthread_mutex_lock(&readahead->lock);
	readahead->is_stopping = true;
	pthread_cond_signal(&readahead->placed);
	pthread_mutex_unlock(&readahead->lock);
	pthread_join(readahead->thread, NULL);
	readahead->has_thread = false;
}

void readahead_free(struct readahead *readahead)
{
	readahead_stop(readahead);
	workspace_free(&readahead->workspace);
}

static void place(struct readahead *readahead, struct order *order)
{
	order->is_placed = true;
	order->is_ready = false;
	order->next = NULL;
	if (readahead->first)
		readahead->last->next = order;
	else
		readahead->first = order;
	readahead->last = order;
	pthread_cond_signal(&readahead->placed);
}

static void take_ready(struct order *order, struct batch *batch)
{
	struct batch spent = *batch;

	*batch = order->batch;
	order->batch = spent;
	order->is_ready = false;
}

static void take_here(struct readahead *readahead, struct order *order, struct batch *batch)
{
	order->stream.enough = FITS_THE_CACHE;
	if (order->is_ready)
		take_ready(order, batch);
	else
		stream_read(&order->stream, &readahead->workspace, batch);
}

void readahead_take(struct readahead *readahead, struct order *order, struct batch *batch)
{
	if (!readahead->has_thread) {
		take_here(readahead, order, batch);
		return;
	}
	pthread_mutex_lock(&readahead->lock);
	if (!order->is_placed)
		place(readahead, order);
	/* Decompression is the slower side, so help with it rather than wait. */
	while (!order->is_ready) {
		if (readahead->first)
			fill_first(readahead, &readahead->workspace);
		else
			pthread_cond_wait(&readahead->ready, &readahead->lock);
	}
	take_ready(order, batch);
	if (batch->end == BATCH_MORE || batch->end == BATCH_CORRUPT)
		place(readahead, order);
	pthread_mutex_unlock(&readahead->lock);
}
