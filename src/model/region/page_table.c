#include "model/region/page_table.h"

enum { LEAST_PAGE_BITS = 12 };

static void pack(struct buf *out, uint64_t value)
{
	for (; value >= 0x80; value >>= 7)
		buf_addc(out, (char)(value | 0x80));
	buf_addc(out, (char)value);
}

static uint64_t unpack(const char **at)
{
	uint64_t value = 0;

	for (unsigned shift = 0;; shift += 7) {
		uint8_t byte = (uint8_t)(*(*at)++);

		value |= (uint64_t)(byte & 0x7f) << shift;
		if (byte < 0x80)
			return value;
	}
}

/* Small for pages that lie near each other: their low bits, which are zero, go to the top. */
static uint64_t distance(uint64_t a, uint64_t b)
{
	return (a ^ b) >> LEAST_PAGE_BITS | (a ^ b) << (64 - LEAST_PAGE_BITS);
}

static uint64_t at_distance(uint64_t from, uint64_t distance)
{
	return from ^ (distance << LEAST_PAGE_BITS | distance >> (64 - LEAST_PAGE_BITS));
}

void page_table_add(struct page_table *table, uint64_t index, uint64_t address, uint64_t page_size)
{
	struct page_run *open = &table->open;

	if (open->count && index == open->index + open->count &&
	    address == open->address + open->count * page_size) {
		open->count++;
		return;
	}
	if (open->count) {
		pack(&table->packed, open->index - table->packed_last.index);
		pack(&table->packed, distance(table->packed_last.address, open->address));
		pack(&table->packed, open->count);
		table->packed_last = *open;
	}
	*open = (struct page_run){ index, address, 1 };
	table->runs++;
}

bool page_table_find(const struct page_table *table, uint64_t index, uint64_t page_size,
		     uint64_t *address)
{
	struct span packed = buf_span(&table->packed);
	struct page_run run = { 0 };

	for (const char *at = packed.text;
	     at < packed.text + packed.length && index - run.index >= run.count;) {
		run.index += unpack(&at);
		run.address = at_distance(run.address, unpack(&at));
		run.count = unpack(&at);
	}
	if (index - run.index >= run.count)
		run = table->open;
	*address = run.address + (index - run.index) * page_size;
	return index - run.index < run.count;
}

void page_table_free(struct page_table *table)
{
	buf_free(&table->packed);
}
