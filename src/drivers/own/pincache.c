/* A library's own cache of registered memory, traced with <rdmatrace/pincache.h>. */
#include "drivers/driver.h"
#include "model/pin/pin.h"

enum { PROC, CACHE, ADDR, LEN, REFCOUNT };

static const char *const fields[] = {
	[PROC] = "proc", [CACHE] = "cache",	  [ADDR] = "addr",
	[LEN] = "len",	 [REFCOUNT] = "refcount", NULL,
};

static const struct pin_habits habits = { .family = "pincache" };

/* After fork, two processes have their caches at one address. Never 0. */
static uint64_t cache_of(const struct record *record)
{
	const uint64_t parts[] = { record_number(record, PROC), record_number(record, CACHE) };

	return hash_bytes(parts, sizeof(parts)) | 1;
}

static void on_entry(const struct driver_call *call)
{
	const struct record *record = &call->record;

	pin_step(call->origin, (enum pin_step)call->variant,
		 &(struct pin_fact){
			 .event = record->event,
			 .habits = &habits,
			 .cache = cache_of(record),
			 .addr = record_number(record, ADDR),
			 .len = record_number(record, LEN),
			 .has_refcount = record_has(record, REFCOUNT),
			 .refcount = record_u32(record, REFCOUNT),
		 });
}

static void on_close(const struct driver_call *call)
{
	/* The event says that every release has been traced, even if there was none. */
	call->origin->seen |= SEES_PIN_RELEASE;
	pin_cache_closed(call->origin, call->record.event, cache_of(&call->record));
}

static const char *const entry_layouts[] = {
	"proc={proc:d} cache={cache:x} addr={addr:x} len={len:d} refcount={refcount:d}",
	NULL,
};

static const struct driver_event events[] = {
	EVENT("pincache_search", LAYOUTS("proc={proc:d} cache={cache:x} addr={addr:x} len={len:d}"),
	      on_entry, PIN_SEARCH),
	EVENT("pincache_insert", entry_layouts, on_entry, PIN_INSERT, .sight = SEES_PIN_INSERT),
	EVENT("pincache_invalidate", entry_layouts, on_entry, PIN_INVALIDATE),
	EVENT("pincache_evict", entry_layouts, on_entry, PIN_EVICT),
	EVENT("pincache_release", entry_layouts, on_entry, PIN_RELEASE, .sight = SEES_PIN_RELEASE),
	EVENT("pincache_close", LAYOUTS("proc={proc:d} cache={cache:x}"), on_close),
	{ 0 },
};

const struct driver pincache_driver = {
	.system = "pincache",
	.fields = fields,
	.events = events,
};
