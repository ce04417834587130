#include "verbs/request_ring.h"

#include <stdlib.h>

#include "verbs/events.h"
#include "verbs/notes.h"

/* Each is a mapping, of which a process has only so many. */
enum { MOST_PARKED_ARRAYS = 4096 };
static atomic_uint parked_arrays;

_Static_assert(sizeof(struct request) == COMPACT_ITEM_SIZE, "a request is one cache line");
_Static_assert(sizeof(request_record) <= sizeof(((struct compact_pattern *)0)->record), "no room");

#define SIZE_OF(type, member) sizeof(((type *)0)->member)
/* A narrow member goes to the low bytes of a wider field. */
#define MOVE(field, member)                                                                   \
	{ offsetof(struct request, member),                                                   \
	  offsetof(request_record, field) +                                                   \
		  (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__) *                                  \
			  (SIZE_OF(request_record, field) - SIZE_OF(struct request, member)), \
	  SIZE_OF(struct request, member) },

static void write_pattern(struct compact_pattern *pattern, const struct queue_setup *setup)
{
	static const struct compact_move moves[MOST_MOVES] = { REQUEST_FIELDS(MOVE) };
	request_record record = { .rdmatrace_common.type =
					  (uint16_t)RDMATRACE_ID(verbs, verbs_request) };

	describe_outcome(&record, setup->device,
			 &(struct outcome){ .reason = REQUEST_OUTSTANDING, .qpn = setup->qpn });
	memcpy(pattern->record, &record, sizeof(record));
	memcpy(pattern->moves, moves, sizeof(moves));
	pattern->live_at = offsetof(struct request, is_live);
	pattern->record_size = sizeof(record);
}

struct request_ring request_ring_new(const struct queue_setup *setup, size_t size)
{
	struct compact_pattern *pattern = NULL;

	if (parked_arrays < MOST_PARKED_ARRAYS && trace_verbs_request_enabled())
		pattern = rdmatrace_park(PARKED_COMPACT, COMPACT_ITEM_SIZE, PATTERN_ITEMS + size);
	if (pattern) {
		/* Only now, which orders this after the last owner of the same addresses. */
		parked_arrays++;
		write_pattern(pattern, setup);
		return (struct request_ring){ (struct request *)(pattern + 1), pattern };
	}

	struct request *requests = calloc(size, sizeof(*requests));

	note(requests ? NOTE_NOT_PARKED : NOTE_NO_MEMORY);
	return (struct request_ring){ requests, NULL };
}

void request_ring_free(struct request_ring ring)
{
	if (!ring.pattern) {
		free(ring.requests);
		return;
	}
	parked_arrays--;
	rdmatrace_unpark(ring.pattern);
}
