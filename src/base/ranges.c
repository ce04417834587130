#include "base/ranges.h"

#include "base/units.h"

enum { RANGES_DESCRIBED = 6 };

/* The place of the first range that reaches `number`, or would if it were one longer. */
static size_t place_of(const struct ranges *ranges, uint32_t number)
{
	size_t at = 0;

	for (size_t end = ranges->list.count; at < end;) {
		size_t middle = (at + end) / 2;

		if ((uint64_t)ranges->list.items[middle].last + 1 < number)
			at = middle + 1;
		else
			end = middle;
	}
	return at;
}

void ranges_add_range(struct ranges *ranges, struct range range)
{
	size_t at = place_of(ranges, range.first), end = at, count = ranges->list.count;

	for (; end < count && ranges->list.items[end].first <= (uint64_t)range.last + 1; end++)
		range = (struct range){
			(uint32_t)min_u64(range.first, ranges->list.items[end].first),
			(uint32_t)max_u64(range.last, ranges->list.items[end].last)
		};
	*vector_push(&ranges->list) = range;
	memmove(&ranges->list.items[at + 1], &ranges->list.items[end],
		(count - end) * sizeof(range));
	ranges->list.items[at] = range;
	ranges->list.count = at + 1 + count - end;
}

void ranges_add_all(struct ranges *ranges, const struct ranges *more)
{
	for (size_t i = 0; i < more->list.count; i++)
		ranges_add_range(ranges, more->list.items[i]);
}

bool ranges_have(const struct ranges *ranges, uint32_t number)
{
	for (size_t at = place_of(ranges, number);
	     at < ranges->list.count && ranges->list.items[at].first <= number; at++)
		if (number <= ranges->list.items[at].last)
			return true;
	return false;
}

uint64_t ranges_count(const struct ranges *ranges)
{
	uint64_t count = 0;

	for (size_t i = 0; i < ranges->list.count; i++)
		count += (uint64_t)ranges->list.items[i].last - ranges->list.items[i].first + 1;
	return count;
}

static void add_ranges(struct buf *out, const struct ranges *ranges, const char *joint)
{
	for (size_t i = 0; i < ranges->list.count; i++) {
		struct range range = ranges->list.items[i];

		buf_addf(out, "%s%u", i ? joint : "", range.first);
		if (range.last != range.first)
			buf_addf(out, "-%u", range.last);
	}
}

void ranges_list(struct buf *out, const struct ranges *ranges)
{
	add_ranges(out, ranges, ",");
}

void ranges_describe(struct buf *out, const char *noun, const struct ranges *ranges)
{
	uint64_t count = ranges_count(ranges);
	struct ranges shown = *ranges;

	shown.list.count = (size_t)min_u64(shown.list.count, RANGES_DESCRIBED);
	buf_addf(out, "%s%s ", noun, plural(count));
	add_ranges(out, &shown, ", ");
	if (shown.list.count < ranges->list.count)
		buf_addf(out, " and %s more", show_count(count - ranges_count(&shown)).text);
}

void ranges_free(struct ranges *ranges)
{
	free(ranges->list.items);
	*ranges = (struct ranges){ 0 };
}
