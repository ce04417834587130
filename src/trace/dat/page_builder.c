#include "trace/dat/page_builder.h"

enum { WORD = 4, TIME_SIZE = 8, MAX_SHORT_RECORD = (ENTRY_PADDING - 1) * WORD };

struct page_layout page_layout_native(unsigned size)
{
	return (struct page_layout){ .long_size = sizeof(long),
				     .data_offset = TIME_SIZE + sizeof(long),
				     .size = size };
}

struct page_builder page_builder_open(const struct page_layout *layout, uint32_t cpu,
				      struct page_sink *sink)
{
	return (struct page_builder){
		.layout = *layout, .sink = sink, .cpu = cpu, .page = xcalloc(1, layout->size)
	};
}

static void store_long(const struct page_builder *builder, size_t at, uint64_t value)
{
	uint32_t narrow = (uint32_t)min_u64(value, UINT32_MAX);

	if (builder->layout.long_size == sizeof(value))
		memcpy(builder->page + at, &value, sizeof(value));
	else
		memcpy(builder->page + at, &narrow, sizeof(narrow));
}

static void put_page(struct page_builder *builder)
{
	uint64_t commit = builder->used;

	if (builder->loss.follows_loss)
		commit |= PAGE_FLAG_LOSS;
	if (builder->loss.lost) {
		commit |= PAGE_FLAG_LOSS_COUNTED;
		store_long(builder, builder->layout.data_offset + builder->used,
			   builder->loss.lost);
	}
	store_long(builder, TIME_SIZE, commit);
	builder->sink->put(builder->sink, builder->cpu, builder->page);
	memset(builder->page, 0, builder->layout.size);
	builder->used = 0;
	builder->loss = (struct page_header){ 0 };
}

void page_builder_flush(struct page_builder *builder)
{
	if (!builder->used)
		memcpy(builder->page, &builder->time, TIME_SIZE);
	if (builder->used || builder->loss.follows_loss)
		put_page(builder);
}

void page_builder_lose(struct page_builder *builder, uint64_t count)
{
	if (builder->used)
		put_page(builder);

	bool is_counted = count && (builder->loss.lost || !builder->loss.follows_loss);

	builder->loss.lost = is_counted ? builder->loss.lost + count : 0;
	builder->loss.follows_loss = true;
}

static void add_word(struct page_builder *builder, uint32_t word)
{
	memcpy(builder->page + builder->layout.data_offset + builder->used, &word, WORD);
	builder->used += WORD;
}

static void add_entry(struct page_builder *builder, uint32_t kind, uint64_t delta)
{
	uint32_t low = (uint32_t)delta & ((1U << ENTRY_DELTA_BITS) - 1);

	add_word(builder, __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__ ? kind << ENTRY_DELTA_BITS | low
								 : low << ENTRY_KIND_BITS | kind);
}

void page_builder_add(struct page_builder *builder, uint64_t time, const void *record, size_t size)
{
	const struct page_layout *layout = &builder->layout;
	size_t room = layout->size - layout->data_offset;
	size_t padded = (size_t)max_u64((size + WORD - 1) / WORD * WORD, WORD);
	size_t needed = padded + (padded > MAX_SHORT_RECORD ? 2 * WORD : WORD);
	uint64_t delta = elapsed(builder->time, time);
	size_t extension = delta >> ENTRY_DELTA_BITS ? 2 * WORD : 0;

	if (needed + (builder->loss.lost && !builder->used ? layout->long_size : 0) > room) {
		page_builder_lose(builder, 1);
		return;
	}
	room -= builder->loss.lost ? layout->long_size : 0;
	if (builder->used &&
	    (builder->used + extension + needed > room || delta >> (ENTRY_DELTA_BITS + 32)))
		put_page(builder);
	builder->time += delta;
	if (!builder->used) {
		memcpy(builder->page, &builder->time, TIME_SIZE);
		delta = 0;
	} else if (extension) {
		add_entry(builder, ENTRY_TIME_EXTEND, delta);
		add_word(builder, (uint32_t)(delta >> ENTRY_DELTA_BITS));
		delta = 0;
	}
	add_entry(builder, padded > MAX_SHORT_RECORD ? ENTRY_LONG_DATA : (uint32_t)padded / WORD,
		  delta);
	if (padded > MAX_SHORT_RECORD)
		add_word(builder, (uint32_t)padded + WORD);
	memcpy(builder->page + layout->data_offset + builder->used, record, size);
	builder->used += padded;
}

void page_builder_copy(struct page_builder *builder, const uint8_t *page, size_t present)
{
	struct page_header header;
	struct page_walk walk;
	struct page_record record;

	page_open(&builder->layout, page, present, builder->layout.size, &walk, &header);
	while (page_next(&walk, false, &record) == PAGE_RECORD)
		page_builder_add(builder, walk.time, record.data, record.size);
}

void page_builder_close(struct page_builder *builder)
{
	page_builder_flush(builder);
	free(builder->page);
}
