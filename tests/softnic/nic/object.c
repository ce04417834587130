#include "object.h"

#include "pool.h"

static struct object *newest[KINDS], *table[MAX_OBJECTS];
static uint32_t first_number;

void objects_start(unsigned slot)
{
	first_number = slot << INDEX_BITS;
}

void *object_new_at(uint32_t number, enum kind kind, size_t size, int context)
{
	struct object *object = table[number % MAX_OBJECTS] = pool_get(size);

	object->kind = kind;
	object->context = context;
	object->number = number;
	object->next = newest[kind];
	newest[kind] = object;
	return object;
}

/* Numbers go round, so that a stale one stays stale for long. */
void *object_new(enum kind kind, size_t size, int context)
{
	static uint16_t index;

	for (unsigned tried = 0; table[++index]; tried++)
		if (tried == MAX_OBJECTS)
			return NULL;
	return object_new_at(first_number | index, kind, size, context);
}

void *object_find(enum kind kind, uint32_t number)
{
	struct object *object = table[number % MAX_OBJECTS];

	if (!object || object->number != number || (kind != ANY_KIND && object->kind != kind))
		return NULL;
	return object;
}

void *object_of(int context, enum kind kind, uint32_t number)
{
	struct object *object = object_find(kind, number);

	return object && object->context == context ? object : NULL;
}

void *object_first(enum kind kind)
{
	return newest[kind];
}

void *object_next(const void *object)
{
	return ((const struct object *)object)->next;
}

void *object_hold(struct object *user, enum kind kind, uint32_t number)
{
	struct object *object = object_of(user->context, kind, number);

	for (unsigned i = 0; object && i < MAX_HOLDS; i++) {
		if (!user->holds[i]) {
			user->holds[i] = object;
			object->users++;
			return object;
		}
	}
	return NULL;
}

int object_destroy(struct object *object)
{
	struct object **link;

	if (!object)
		return EINVAL;
	if (object->users)
		return EBUSY;
	for (unsigned i = 0; i < MAX_HOLDS && object->holds[i]; i++)
		object->holds[i]->users--;
	if (object->on_destroy)
		object->on_destroy(object);
	for (link = &newest[object->kind]; *link != object; link = &(*link)->next)
		;
	*link = object->next;
	table[object->number % MAX_OBJECTS] = NULL;
	pool_put(object);
	return 0;
}

int object_abandon(struct object *object)
{
	object_destroy(object);
	return EINVAL;
}

void objects_close(int context)
{
	for (enum kind kind = 0; kind < KINDS; kind++) {
		for (struct object *object = newest[kind], *next; object; object = next) {
			next = object->next;
			if (object->context == context)
				object_destroy(object);
		}
	}
}

void objects_forget(void)
{
	for (enum kind kind = 0; kind < KINDS; kind++)
		while (newest[kind] && !object_destroy(newest[kind]))
			;
}
