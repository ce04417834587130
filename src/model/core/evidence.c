#include "model/core/evidence.h"

bool evidence_next(const struct evidence *evidence, size_t *at, struct exhibit *exhibit)
{
	if (*at >= evidence->packed.length)
		return false;
	memcpy(exhibit, evidence->packed.data + *at, sizeof(*exhibit));
	exhibit->event.data = (const uint8_t *)evidence->packed.data + *at + sizeof(*exhibit);
	*at += sizeof(*exhibit) + exhibit->event.size;
	return true;
}

static void drop_middle(struct evidence *evidence)
{
	struct exhibit exhibit;
	size_t start = 0, end = 0;

	for (unsigned i = 0; i <= EVIDENCE_MAX / 2; i++) {
		start = end;
		evidence_next(evidence, &end, &exhibit);
	}
	memmove(evidence->packed.data + start, evidence->packed.data + end,
		evidence->packed.length - end);
	evidence->packed.length -= end - start;
	evidence->count--;
	evidence->omitted++;
}

static ALWAYS_INLINE void add_in_room(struct evidence *evidence, const struct event *event,
				      const char *meaning)
{
	char *end = evidence->packed.data + evidence->packed.length;

	evidence->packed.length += sizeof(struct exhibit) + event->size;
	evidence->count++;
	memcpy(end + offsetof(struct exhibit, event), event, sizeof(*event));
	memcpy(end + offsetof(struct exhibit, meaning), &meaning, sizeof(meaning));
	memcpy(end + sizeof(struct exhibit), event->data, event->size);
}

static OUT_OF_LINE void make_room_and_add(struct evidence *evidence, const struct event *event,
					  const char *meaning)
{
	if (evidence->count == EVIDENCE_MAX)
		drop_middle(evidence);
	buf_reserve(&evidence->packed, sizeof(struct exhibit) + event->size);
	add_in_room(evidence, event, meaning);
}

void evidence_add(struct evidence *evidence, const struct event *event, const char *meaning)
{
	size_t room = evidence->packed.capacity - evidence->packed.length;

	if (likely(evidence->count < EVIDENCE_MAX && room > sizeof(struct exhibit) + event->size))
		add_in_room(evidence, event, meaning);
	else
		make_room_and_add(evidence, event, meaning);
}

void evidence_append(struct evidence *evidence, const struct evidence *more)
{
	struct exhibit exhibit;

	for (size_t at = 0; evidence_next(more, &at, &exhibit);)
		evidence_add(evidence, &exhibit.event, exhibit.meaning);
	evidence->omitted += more->omitted;
}

static bool is_same(const struct event *a, const struct event *b)
{
	return a->time == b->time && a->size == b->size && !memcmp(a->data, b->data, a->size);
}

void evidence_merge(struct evidence *evidence, const struct evidence *more)
{
	struct evidence both = { .omitted = evidence->omitted + more->omitted };
	struct exhibit own, other;
	size_t own_at = 0, other_at = 0;
	bool has_own = evidence_next(evidence, &own_at, &own);
	bool has_other = evidence_next(more, &other_at, &other);

	while (has_own || has_other) {
		if (has_own && (!has_other || own.event.time <= other.event.time)) {
			if (!has_other || !is_same(&own.event, &other.event))
				evidence_add(&both, &own.event, own.meaning);
			has_own = evidence_next(evidence, &own_at, &own);
		} else {
			evidence_add(&both, &other.event, other.meaning);
			has_other = evidence_next(more, &other_at, &other);
		}
	}
	evidence_free(evidence);
	*evidence = both;
}

void evidence_free(struct evidence *evidence)
{
	buf_free(&evidence->packed);
	evidence_clear(evidence);
}
