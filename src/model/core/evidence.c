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

void evidence_add(struct evidence *evidence, const struct event *event, const char *meaning)
{
	const struct exhibit exhibit = { *event, meaning };

	if (unlikely(evidence->count == EVIDENCE_MAX))
		drop_middle(evidence);

	char *end = buf_reserve(&evidence->packed, sizeof(exhibit) + event->size);

	memcpy(end, &exhibit, sizeof(exhibit));
	memcpy(end + sizeof(exhibit), event->data, event->size);
	evidence->packed.length += sizeof(exhibit) + event->size;
	evidence->count++;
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
