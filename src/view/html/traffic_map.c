/* Where there are too many links, neighbouring processes make a block, and share their cells. */
#include "view/html/traffic_map.h"

enum { MAX_MAP_CELLS = 80000, MAX_SLOW_LINKS = 2000 };

struct map_cell {
	size_t from, to; /* blocks */
	uint64_t requests, bytes;
	uint64_t median; /* the highest of its links' */
};

struct grid {
	size_t *block_of; /* by process */
	VECTOR(struct map_cell) cells;
};

static bool share_host(const struct atlas *atlas, size_t one, size_t other)
{
	return hash_text(atlas->processes.items[one].host) ==
	       hash_text(atlas->processes.items[other].host);
}

/* A block is whole hosts, or a part of one. assets/map-grid.js joins them by the same rule. */
static void form_blocks(struct grid *grid, const struct atlas *atlas, size_t span)
{
	size_t block = 0, first = 0;
	bool began_host = true;

	for (size_t i = 0; i < atlas->processes.count; i++) {
		bool begins_host = i && !share_host(atlas, i - 1, i);
		bool is_full = i - first >= span;

		if (begins_host ? is_full || !began_host : is_full && share_host(atlas, first, i)) {
			block++;
			first = i;
			began_host = begins_host;
		}
		grid->block_of[i] = block;
	}
}

/* False if there are too many. The links of one row of blocks come together. */
static bool fill_cells(struct grid *grid, const struct atlas *atlas)
{
	size_t *latest = xcalloc(atlas->processes.count + 1, sizeof(*latest)); /* from 1 */

	grid->cells.count = 0;
	for (size_t i = 0; i < atlas->links.count && grid->cells.count <= MAX_MAP_CELLS; i++) {
		const struct atlas_link *link = &atlas->links.items[i];
		size_t from = grid->block_of[link->from], to = grid->block_of[link->to];

		if (!latest[to] || grid->cells.items[latest[to] - 1].from != from) {
			*vector_push(&grid->cells) = (struct map_cell){ .from = from, .to = to };
			latest[to] = grid->cells.count;
		}

		struct map_cell *cell = &grid->cells.items[latest[to] - 1];

		cell->requests += link->requests;
		cell->bytes += link->bytes;
		cell->median = max_u64(cell->median, link->median);
	}
	free(latest);
	return grid->cells.count <= MAX_MAP_CELLS;
}

/* Five numbers in a flat array, to keep the page small. */
static void write_map_cell(struct json *json, const struct map_cell *cell)
{
	json_uint(json, NULL, cell->from);
	json_uint(json, NULL, cell->to);
	json_uint(json, NULL, cell->requests);
	json_uint(json, NULL, cell->bytes);
	json_uint(json, NULL, cell->median);
}

static int slowest_first(const void *left, const void *right)
{
	const struct map_cell *a = left, *b = right;

	if (a->median != b->median)
		return compare_u64(b->median, a->median);
	return a->from != b->from ? compare_u64(a->from, b->from) : compare_u64(a->to, b->to);
}

static void write_slow_links(struct json *json, const struct atlas *atlas)
{
	VECTOR(struct map_cell) slow = { 0 };

	for (size_t i = 0; i < atlas->links.count; i++) {
		const struct atlas_link *link = &atlas->links.items[i];

		if (link->is_slow)
			*vector_push(&slow) =
				(struct map_cell){ link->from, link->to, link->requests,
						   link->bytes, link->median };
	}
	vector_sort(&slow, slowest_first);
	json_array(json, "slow");
	for (size_t i = 0; i < slow.count && i < MAX_SLOW_LINKS; i++)
		write_map_cell(json, &slow.items[i]);
	json_array_end(json);
	free(slow.items);
}

void traffic_map_json(struct json *json, const struct atlas *atlas)
{
	struct grid grid = { .block_of = xcalloc(atlas->processes.count + 1, sizeof(size_t)) };
	size_t span = 1;

	do {
		form_blocks(&grid, atlas, span);
		span *= 2;
	} while (!fill_cells(&grid, atlas));
	json_object(json, "map");
	json_array(json, "blocks");
	for (size_t i = 0; i < atlas->processes.count; i++)
		if (!i || grid.block_of[i] != grid.block_of[i - 1])
			json_uint(json, NULL, i);
	json_array_end(json);
	json_array(json, "cells");
	for (size_t i = 0; i < grid.cells.count; i++)
		write_map_cell(json, &grid.cells.items[i]);
	json_array_end(json);
	write_slow_links(json, atlas);
	json_object_end(json);
	free(grid.block_of);
	free(grid.cells.items);
}
