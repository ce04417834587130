#include "model/region/shelf.h"

#include "base/delta.h"

/* Few enough that they, and the model's maps of them, stay in the processor's cache. */
enum { MAX_LOOSE = 1024 };
/* More than one, so that those which were unpacked are caught up with. */
enum { TRIES_FOR_EACH_ADDED = 2 };
/* Times and numbers drift away from a pattern's. */
enum { MAX_PATTERN_USES = 128 };

/*
 * An image is a record, its evidence, and zeros up to a whole block. A pattern is an image that
 * others of the same size are stored against: their events' fields mostly lie at the same places.
 */
struct pattern {
	size_t size; /* without the zeros */
	uint32_t uses, references;
	uint64_t image[];
};

struct packed {
	struct shelf_place place;
	uint8_t delta[];
};

static size_t blocks_for(size_t size)
{
	return (size + DELTA_BLOCK_SIZE - 1) / DELTA_BLOCK_SIZE;
}

static void release_pattern(struct pattern *pattern)
{
	if (pattern && !--pattern->references)
		free(pattern);
}

static struct pattern *hold_pattern_for(struct shelf *shelf, const void *image, size_t size)
{
	struct pattern **latest = &shelf->patterns[size % SHELF_PATTERNS];
	size_t padded = blocks_for(size) * DELTA_BLOCK_SIZE;

	if (!*latest || (*latest)->size != size || (*latest)->uses == MAX_PATTERN_USES) {
		release_pattern(*latest);
		*latest = xmalloc(sizeof(**latest) + padded);
		**latest = (struct pattern){ .size = size, .references = 1 };
		memcpy((*latest)->image, image, padded);
	}
	(*latest)->uses++;
	(*latest)->references++;
	return *latest;
}

static struct shelf_item *item_of(const struct shelf *shelf, void *record)
{
	return (void *)((char *)record + shelf->kind->item_offset);
}

static void *record_at(const struct shelf *shelf, const struct link *link)
{
	return (char *)container_of(link, struct shelf_item, place.link) - shelf->kind->item_offset;
}

static void replace_link(struct link *old, struct link *new)
{
	list_append(old, new);
	list_remove(old);
}

static size_t name_record(const struct shelf *shelf, const void *record, uint32_t *names)
{
	size_t count = shelf->kind->name(record, names);

	for (size_t i = 0; i < count; i++)
		hash_index_prefetch(&shelf->by_name, names[i]);
	return count;
}

/* Gives its size. Addresses that will not come back are left out, as they would all differ. */
static size_t make_image(struct shelf *shelf, const struct life *record)
{
	const struct buf *events = &record->evidence.packed;
	size_t size = shelf->kind->size + events->length;

	shelf->image.length = 0;
	buf_add(&shelf->image, record, shelf->kind->size);
	buf_add(&shelf->image, events->data, events->length);
	buf_fill(&shelf->image, 0, blocks_for(size) * DELTA_BLOCK_SIZE - size);

	struct life *copy = (void *)shelf->image.data;

	copy->evidence.packed = (struct buf){ .length = events->length };
	*item_of(shelf, copy) = (struct shelf_item){ 0 };
	return size;
}

static void pack(struct shelf *shelf, struct life *record)
{
	uint32_t names[SHELF_MAX_NAMES];
	size_t name_count = name_record(shelf, record, names);
	size_t size = make_image(shelf, record), blocks = blocks_for(size);
	struct pattern *pattern = hold_pattern_for(shelf, shelf->image.data, size);
	uint8_t *delta = (uint8_t *)buf_reserve(&shelf->delta, delta_bound(blocks));
	size_t delta_size = delta_encode(delta, (void *)shelf->image.data, pattern->image, blocks);
	struct packed *packed = xmalloc(sizeof(*packed) + delta_size);

	packed->place.pattern = pattern;
	memcpy(packed->delta, delta, delta_size);
	replace_link(&item_of(shelf, record)->place.link, &packed->place.link);
	shelf_remove(shelf, item_of(shelf, record));
	shelf->packed_count++;
	evidence_free(&record->evidence);
	free(record);
	for (size_t i = 0; i < name_count; i++)
		hash_index_add(&shelf->by_name, names[i], packed);
}

static const struct life *decode(struct shelf *shelf, const struct packed *packed)
{
	const struct pattern *pattern = packed->place.pattern;
	size_t blocks = blocks_for(pattern->size);

	shelf->image.length = 0;

	void *image = buf_reserve(&shelf->image, blocks * DELTA_BLOCK_SIZE);
	struct life *record = image;

	delta_decode(image, packed->delta, pattern->image, blocks);
	record->evidence.packed.data = (char *)image + shelf->kind->size;
	return record;
}

static void add_loose(struct shelf *shelf, struct shelf_item *item)
{
	list_append(&shelf->loose, &item->in_loose);
	shelf->loose_count++;
}

static void *unpack(struct shelf *shelf, struct packed *packed)
{
	const struct life *image = decode(shelf, packed);
	uint32_t names[SHELF_MAX_NAMES];
	size_t name_count = shelf->by_name.count ? name_record(shelf, image, names) : 0;
	struct life *record = memcpy(xmalloc(shelf->kind->size), image, shelf->kind->size);

	record->evidence.packed = (struct buf){ 0 };
	buf_add(&record->evidence.packed, image->evidence.packed.data,
		image->evidence.packed.length);
	replace_link(&packed->place.link, &item_of(shelf, record)->place.link);
	add_loose(shelf, item_of(shelf, record));
	shelf->kind->restore(shelf->model, record);
	for (size_t i = 0; i < name_count; i++)
		hash_index_remove(&shelf->by_name, names[i], packed);
	if (!--shelf->packed_count)
		hash_index_free(&shelf->by_name);
	release_pattern(packed->place.pattern);
	free(packed);
	return record;
}

void shelf_init(struct shelf *shelf, const struct shelf_kind *kind, void *model)
{
	*shelf = (struct shelf){ .kind = kind, .model = model };
	list_init(&shelf->loose);
}

void shelf_free(struct shelf *shelf)
{
	for (size_t i = 0; i < SHELF_PATTERNS; i++)
		release_pattern(shelf->patterns[i]);
	buf_free(&shelf->image);
	buf_free(&shelf->delta);
}

void shelf_add(struct shelf *shelf, struct shelf_item *item)
{
	for (int i = 0; i < TRIES_FOR_EACH_ADDED && shelf->loose_count >= MAX_LOOSE; i++) {
		struct shelf_item *oldest =
			container_of(shelf->loose.next, struct shelf_item, in_loose);
		void *record = record_at(shelf, &oldest->place.link);

		if (shelf->kind->withdraw(shelf->model, record)) {
			pack(shelf, record);
		} else {
			shelf_remove(shelf, oldest);
			add_loose(shelf, oldest);
		}
	}
	add_loose(shelf, item);
}

void shelf_remove(struct shelf *shelf, struct shelf_item *item)
{
	shelf->loose_count -= shelf_holds(item);
	list_remove(&item->in_loose);
}

void shelf_forget_names(struct shelf *shelf)
{
	hash_index_free(&shelf->by_name);
}

void shelf_unpack_named(struct shelf *shelf, uint32_t name)
{
	for (struct packed *packed; (packed = hash_index_find(&shelf->by_name, name));)
		unpack(shelf, packed);
}

void *shelf_take(struct shelf *shelf, struct link *link)
{
	return shelf_is_packed(link) ? unpack(shelf, container_of(link, struct packed, place.link))
				     : record_at(shelf, link);
}

const void *shelf_peek(struct shelf *shelf, const struct link *link)
{
	if (!shelf_is_packed(link))
		return record_at(shelf, link);
	return decode(shelf, container_of(link, const struct packed, place.link));
}
