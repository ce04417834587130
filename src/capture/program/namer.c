#include "capture/program/namer.h"

#include <semaphore.h>

#include "base/thread.h"
#include "capture/program/run_facts.h"

struct namer {
	struct raw_stack start, *last; /* `start` is empty, and leads the list */
	struct modules modules;
	sem_t added;
	pthread_t thread;
	bool has_thread;
};

struct namer *namer_new(void)
{
	struct namer *namer = xcalloc(1, sizeof(*namer));

	namer->start.is_named = true;
	namer->last = &namer->start;
	sem_init(&namer->added, 0, 0);
	return namer;
}

static void open_modules(struct namer *namer, struct raw_stack *stack)
{
	for (size_t i = 0; i < stack->frames.count; i++)
		stack->frames.items[i].module =
			modules_find(&namer->modules, stack->frames.items[i].path);
}

static void add_record(void *context, const struct named_frame *frame)
{
	struct raw_stack *stack = context;
	struct buf record = { 0 };

	pack_frame(&record, stack->id, (int32_t)stack->records.count, frame);
	*vector_push(&stack->records) = record;
}

static void name_stack(struct raw_stack *stack)
{
	for (size_t i = 0; i < stack->frames.count; i++)
		module_resolve(stack->frames.items[i].module, stack->frames.items[i].offset,
			       add_record, stack);
	stack->is_named = true;
}

static void *work(void *context)
{
	struct namer *namer = context;
	struct raw_stack *named = &namer->start, *opened = &namer->start;

	for (;; name_stack(named)) {
		while (sem_wait(&namer->added))
			continue;
		/* All are opened first, since a program may remove its files. */
		while (opened->next)
			open_modules(namer, opened = opened->next);
		if (!(named = named->next))
			return NULL;
	}
}

struct raw_stack *namer_add(struct namer *namer, uint64_t time, struct span item)
{
	struct raw_stack *stack = xcalloc(1, sizeof(*stack));
	const char *at = item.text + sizeof(stack->id), *end = item.text + item.length;

	stack->time = time;
	memcpy(&stack->id, item.text, sizeof(stack->id));
	while (end - at > (ptrdiff_t)sizeof(uint64_t)) {
		struct raw_frame *frame = vector_push(&stack->frames);

		memcpy(&frame->offset, at, sizeof(frame->offset));
		at += sizeof(frame->offset);
		frame->path = xstrndup(at, strnlen(at, (size_t)(end - at - 1)));
		at += strlen(frame->path) + 1;
	}
	namer->last->next = stack;
	namer->last = stack;
	sem_post(&namer->added);
	if (!namer->has_thread) {
		/* Or libdw would ask servers for what it lacks. The program has its copy by now. */
		unsetenv("DEBUGINFOD_URLS");
		namer->has_thread = thread_start(&namer->thread, work, namer);
	}
	return stack;
}

void raw_stack_empty(struct raw_stack *stack)
{
	for (; stack->frames.count; stack->frames.count--)
		free(stack->frames.items[stack->frames.count - 1].path);
	for (; stack->records.count; stack->records.count--)
		buf_free(&stack->records.items[stack->records.count - 1]);
}

void namer_free(struct namer *namer)
{
	if (!namer)
		return;
	if (namer->has_thread && !namer->last->is_named) {
		pthread_detach(namer->thread);
		return;
	}
	sem_post(&namer->added);
	if (namer->has_thread)
		pthread_join(namer->thread, NULL);
	for (struct raw_stack *stack = namer->start.next, *next; stack; stack = next) {
		next = stack->next;
		raw_stack_empty(stack);
		free(stack->frames.items);
		free(stack->records.items);
		free(stack);
	}
	modules_free(&namer->modules);
	sem_destroy(&namer->added);
	free(namer);
}
