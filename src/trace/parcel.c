#include "trace/parcel.h"

enum {
	MOST_PARCELS = 2048,
	USUAL_BYTES = 192 << 10,
	/* For one turn, besides an event's bytes: news, and a gap or the padding of a line. */
	SPARE_BYTES = sizeof(struct trace) + sizeof(struct gap) + 2 * (size_t)LAYOUT_PADDING,
};

/* A reader may have written an event that still waits behind a gap, so that moves along. */
static void aim(const struct packer *packer, struct event *to)
{
	memmove(to, packer->source->next_event, sizeof(*to));
	packer->source->next_event = to;
}

void packer_start(struct packer *packer, struct source *source)
{
	*packer = (struct packer){ .source = source,
				   .tally = source->trace,
				   .told = source->trace,
				   .held = SOURCE_AGAIN };
	memset(&packer->tally.damage, 0, sizeof(packer->tally.damage));
	source->tally_in(source, &packer->tally);
}

void packer_stop(struct packer *packer)
{
	packer->source->tally_in(packer->source, &packer->source->trace);
	for (size_t i = 0; i < packer->tally.damage.count; i++)
		free(packer->tally.damage.items[i]);
	free(packer->tally.damage.items);
}

/* The counts are only promised at the end. Models and views may look at these at any event. */
static inline bool has_news(const struct packer *packer)
{
	const struct trace *now = &packer->tally, *told = &packer->told;

	return now->damage.count || now->first_time != told->first_time ||
	       now->unaccounted != told->unaccounted || now->is_untimed != told->is_untimed ||
	       *now->clock != *told->clock;
}

void parcel_tell_news(const struct parcel *parcel, struct trace *trace)
{
	const struct trace *news = (const void *)parcel->event.data;

	trace->cpu_count = news->cpu_count;
	memcpy(trace->clock, news->clock, sizeof(trace->clock));
	trace->is_untimed = news->is_untimed;
	trace->unaccounted = news->unaccounted;
	trace->events = news->events;
	trace->first_time = news->first_time;
	trace->skipped_lines = news->skipped_lines;
	trace->first_skipped_line = news->first_skipped_line;
	for (size_t i = 0; i < news->damage.count; i++)
		trace_damaged(trace, "%s", news->damage.items[i]);
}

static inline size_t aligned(size_t size)
{
	return (size + 7) & ~(size_t)7;
}

static void add_note(const struct packer *packer, struct parcels *parcels, enum parcel_kind kind,
		     const void *note, size_t size)
{
	aim(packer, &parcels->items[parcels->count + 1].event);
	parcels->items[parcels->count++] = (struct parcel){
		.event.data = memcpy(parcels->bytes.data + parcels->bytes.length, note, size),
		.last_time = packer->tally.last_time,
		.kind = (uint8_t)kind,
	};
	parcels->bytes.length += aligned(size);
}

static OUT_OF_LINE void add_news(struct packer *packer, struct parcels *parcels)
{
	add_note(packer, parcels, PARCEL_NEWS, &packer->tally, sizeof(packer->tally));
	for (size_t i = 0; i < packer->tally.damage.count; i++)
		*vector_push(&parcels->owned) = packer->tally.damage.items[i];
	*vector_push(&parcels->owned) = packer->tally.damage.items;
	memset(&packer->tally.damage, 0, sizeof(packer->tally.damage));
	packer->told = packer->tally;
}

/* Most records are too short to repay a call. */
static inline void copy_bytes(char *to, const uint8_t *from, size_t size)
{
	if (size >= 16 && size <= 32) {
		memcpy(to, from, 16);
		memcpy(to + size - 16, from + size - 16, 16);
	} else if (size > 32 && size <= 64) {
		memcpy(to, from, 32);
		memcpy(to + size - 32, from + size - 32, 32);
	} else {
		cache_will_write_past(to + size / 2);
		memcpy(to, from, size);
	}
}

/* The reader has written it in its place. */
static inline void add_event(const struct packer *packer, struct parcels *parcels)
{
	struct parcel *parcel = &parcels->items[parcels->count++];
	char *copy = parcels->bytes.data + parcels->bytes.length;
	const uint8_t *data = parcel->event.data;
	size_t size = parcel->event.size;

	cache_will_write_past(parcel);
	cache_will_write_past(copy);
	parcels->bytes.length += aligned(size + 1);
	parcel->event.data = (const uint8_t *)copy;
	parcel->last_time = packer->tally.last_time;
	parcel->kind = PARCEL_EVENT;
	parcel->is_unpacked = false;
	packer->source->next_event = &parcel[1].event;
	copy[size] = '\0';
	copy_bytes(copy, data, size);
}

static void free_owned(struct parcels *parcels)
{
	while (parcels->owned.count)
		free(parcels->owned.items[--parcels->owned.count]);
}

static void empty(struct parcels *parcels)
{
	free_owned(parcels);
	if (!parcels->items)
		parcels->items = xcalloc(MOST_PARCELS + 2, sizeof(*parcels->items));
	if (parcels->bytes.capacity > (size_t)2 * USUAL_BYTES)
		buf_free(&parcels->bytes);
	parcels->count = parcels->bytes.length = 0;
	buf_reserve(&parcels->bytes, USUAL_BYTES);
}

/* The bytes may only move while no parcel points to them. */
static inline bool make_room(struct parcels *parcels, size_t size)
{
	if (unlikely(!parcels->count))
		return buf_reserve(&parcels->bytes, size + SPARE_BYTES);
	return parcels->count < MOST_PARCELS &&
	       parcels->bytes.length + size + SPARE_BYTES <= USUAL_BYTES;
}

void packer_fill(struct packer *packer, struct parcels *parcels)
{
	struct source *source = packer->source;
	enum source_status status = packer->held;

	empty(parcels);
	aim(packer, &parcels->items->event);
	if (status == SOURCE_AGAIN)
		status = source->next(source, &packer->error);
	while (make_room(parcels, status == SOURCE_EVENT ? source->next_event->size : 0)) {
		if (unlikely(has_news(packer) || status == SOURCE_END || status == SOURCE_FAILED))
			add_news(packer, parcels);
		if (likely(status == SOURCE_EVENT)) {
			add_event(packer, parcels);
		} else if (status == SOURCE_GAP) {
			source->gap.trace = &source->trace;
			add_note(packer, parcels, PARCEL_GAP, &source->gap, sizeof(source->gap));
		} else {
			parcels->has_ended = true;
			parcels->failure = status == SOURCE_FAILED ? &packer->error : NULL;
			break;
		}
		status = source->next(source, &packer->error);
	}
	packer->held = status;
	aim(packer, &source->event);
}

void parcels_unpack(struct parcels *parcels)
{
	struct buf *room = &parcels->unpacked;

	room->length = 0;
	for (struct parcel *it = parcels->items; it < parcels->items + parcels->count; it++) {
		cache_will_write_past(it);
		cache_will_read_past(it->event.data);
		if (it->kind != PARCEL_EVENT || !it->event.type->decoder)
			continue;
		it->is_unpacked = true;
		it->unpacked_at = (uint32_t)room->length;
		room->length += decoder_unpack(it->event.type->decoder, &it->event,
					       (void *)buf_reserve(room, sizeof(struct unpacked)));
	}
}

void parcels_free(struct parcels *parcels)
{
	free_owned(parcels);
	free(parcels->owned.items);
	free(parcels->items);
	buf_free(&parcels->bytes);
	buf_free(&parcels->unpacked);
}
