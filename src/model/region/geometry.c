#include "model/region/geometry.h"

bool geometry_place(const struct geometry *geometry, uint64_t iova, uint64_t distance,
		    struct place *place)
{
	if (!geometry || !geometry->page_size || geometry->largest_page_size > geometry->page_size)
		return false;

	uint64_t from_first_page = iova % geometry->page_size + distance;

	*place = (struct place){ .page = from_first_page / geometry->page_size,
				 .offset = from_first_page % geometry->page_size };
	if (geometry->pages_per_segment) {
		place->segment = place->page / geometry->pages_per_segment;
		place->page_in_segment = place->page % geometry->pages_per_segment;
	}
	place->has_address = geometry->has_addresses &&
			     page_table_find(&geometry->table, place->page, geometry->page_size,
					     &place->page_address);
	return true;
}

void geometry_free(struct geometry *geometry)
{
	if (!geometry)
		return;
	page_table_free(&geometry->table);
	evidence_free(&geometry->evidence);
	free(geometry);
}
