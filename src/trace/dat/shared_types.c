#include "trace/dat/shared_types.h"

#include <pthread.h>

#include "base/map.h"

struct pattern {
	struct event_type *type;
	uint64_t key[2];
	size_t users;
};

struct shared_type {
	struct event_type type;
	struct pattern *pattern;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct map patterns;

static struct pattern *hold_pattern(struct trace *trace, struct span system, struct span text,
				    struct error *error)
{
	const uint64_t key[] = { hash_bytes(text.text, text.length),
				 hash_bytes(system.text, system.length) + trace->long_size };

	pthread_mutex_lock(&lock);

	struct pattern *pattern = map_get(&patterns, key[0], key[1]);
	struct event_type *type = pattern ? NULL : format_parse(trace, system, text, error);

	if (type) {
		pattern = xmalloc(sizeof(*pattern));
		*pattern = (struct pattern){ type, { key[0], key[1] }, 0 };
		map_put(&patterns, key[0], key[1], pattern);
	}
	if (pattern)
		pattern->users++;
	pthread_mutex_unlock(&lock);
	return pattern;
}

struct event_type *shared_type_parse(struct trace *trace, struct span system, struct span text,
				     struct error *error)
{
	struct pattern *pattern = hold_pattern(trace, system, text, error);

	if (!pattern)
		return NULL;

	struct shared_type *shared = xmalloc(sizeof(*shared));

	*shared = (struct shared_type){ *pattern->type, pattern };
	shared->type.trace = trace;
	return &shared->type;
}

void shared_type_free(struct event_type *type)
{
	if (!type)
		return;

	struct shared_type *shared = container_of(type, struct shared_type, type);
	struct pattern *pattern = shared->pattern;

	if (type->program)
		type->free_program(type->program);
	free(shared);
	pthread_mutex_lock(&lock);
	if (!--pattern->users) {
		map_remove(&patterns, pattern->key[0], pattern->key[1]);
		event_type_free(pattern->type);
		free(pattern);
	}
	if (!patterns.count)
		map_free(&patterns, NULL);
	pthread_mutex_unlock(&lock);
}
