#include "trace/dat/page.h"

enum { TIME_SIZE = 8, MAX_HEADER_SIZE = 64 };

bool page_layout_parse(struct page_layout *layout, struct span header_page)
{
	struct page_layout found = { .swapped = layout->swapped };
	const char *end = header_page.text + header_page.length;

	for (const char *line = header_page.text, *next; line < end; line = next) {
		const char *newline = memchr(line, '\n', (size_t)(end - line));
		struct field field;

		next = newline ? newline + 1 : end;
		if (!field_parse((struct span){ line, (size_t)(next - line) }, 8, &field))
			continue;
		if (!strcmp(field.name, "commit") && field.offset == TIME_SIZE)
			found.long_size = field.size;
		if (!strcmp(field.name, "data")) {
			found.data_offset = field.offset;
			found.size = field.offset + field.size;
		}
		field_release(&field);
	}
	if ((found.long_size != 4 && found.long_size != 8) ||
	    found.data_offset < TIME_SIZE + found.long_size || found.data_offset > MAX_HEADER_SIZE)
		return false;
	*layout = found;
	return true;
}

bool page_open(const struct page_layout *layout, const uint8_t *data, size_t present,
	       size_t page_size, struct page_walk *walk, struct page_header *header)
{
	*walk = (struct page_walk){ data, data, 0 };
	*header = (struct page_header){ .is_short = present < layout->data_offset };
	if (header->is_short)
		return true;

	uint64_t time = load_number(data, TIME_SIZE, layout->swapped);
	uint32_t word = (uint32_t)load_number(data + TIME_SIZE, layout->long_size, layout->swapped);
	size_t end = layout->data_offset + (word & ~(PAGE_FLAG_LOSS | PAGE_FLAG_LOSS_COUNTED));

	/* Nothing but zeros is a hole in a file, not a page that a kernel gave. */
	if (end > page_size || (!time && !word))
		return false;
	header->is_short = end > present;
	header->follows_loss = word & PAGE_FLAG_LOSS;
	if (header->follows_loss && (word & PAGE_FLAG_LOSS_COUNTED) &&
	    end + layout->long_size <= present)
		header->lost = load_number(data + end, layout->long_size, layout->swapped);
	*walk = (struct page_walk){ data + layout->data_offset, data + min_u64(end, present),
				    time };
	return true;
}
