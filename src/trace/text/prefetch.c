#include "trace/text/prefetch.h"

#include "base/thread.h"

enum { BLOCK_SIZE = 512 << 10 };

static void take(sem_t *semaphore)
{
	while (sem_wait(semaphore))
		; /* a signal */
}

static void *work(void *context)
{
	struct prefetch *prefetch = context;

	for (take(&prefetch->wanted); !prefetch->is_stopping; take(&prefetch->wanted)) {
		struct buf *block = &prefetch->block;

		block->length = 0;

		char *to = buf_reserve(block, PREFETCH_ROOM + BLOCK_SIZE + LINES_SLACK) +
			   PREFETCH_ROOM;

		prefetch->got = input_read(prefetch->input, to, BLOCK_SIZE, &prefetch->error);
		block->length = PREFETCH_ROOM + (prefetch->got > 0 ? (size_t)prefetch->got : 0);
		sem_post(&prefetch->ready);
	}
	return NULL;
}

void prefetch_start(struct prefetch *prefetch, struct input *input)
{
	prefetch->input = input;
	sem_init(&prefetch->wanted, 0, 1);
	sem_init(&prefetch->ready, 0, 0);
	if (!thread_start(&prefetch->thread, work, prefetch))
		prefetch->input = NULL;
}

ssize_t prefetch_wait(struct prefetch *prefetch, struct error *error)
{
	take(&prefetch->ready);
	if (prefetch->got < 0)
		*error = prefetch->error;
	return prefetch->got;
}

void prefetch_resume(struct prefetch *prefetch)
{
	sem_post(&prefetch->wanted);
}

void prefetch_stop(struct prefetch *prefetch)
{
	if (!prefetch->input)
		return;
	prefetch->is_stopping = true;
	sem_post(&prefetch->wanted);
	pthread_join(prefetch->thread, NULL);
	buf_free(&prefetch->block);
	*prefetch = (struct prefetch){ 0 };
}
