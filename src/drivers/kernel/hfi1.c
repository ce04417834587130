/* The cache of pinned user pages in hfi1. Reference counts and releases came with Linux 6.5. */
#include "drivers/driver.h"
#include "model/pin/pin.h"

enum { ADDR, LEN, REFCOUNT };

static const char *const fields[] = {
	[ADDR] = "addr", [LEN] = "len", [REFCOUNT] = "refcount", NULL
};

static const struct pin_habits habits = {
	.family = "hfi1",
	.insert_searches = true,
	.worker_releases = true,
	.whole_pages = true,
};

static void on_node(const struct driver_call *call)
{
	const struct record *record = &call->record;

	pin_step(call->origin, (enum pin_step)call->variant,
		 &(struct pin_fact){
			 .event = record->event,
			 .habits = &habits,
			 .addr = record_number(record, ADDR),
			 .len = record_number(record, LEN),
			 .has_refcount = record_has(record, REFCOUNT),
			 .refcount = record_u32(record, REFCOUNT),
		 });
}

static void on_close(const struct driver_call *call)
{
	pin_cache_closed(call->origin, call->record.event, 0);
}

static const char *const node_layouts[] = {
	"MMU node addr {addr:x}, len {len:d}, refcount {refcount:d}",
	"MMU node addr {addr:x}, len {len:d}",
	NULL,
};

static const struct driver_event events[] = {
	EVENT("hfi1_mmu_rb_search", node_layouts, on_node, PIN_SEARCH, EVENT_PER_IO),
	EVENT("hfi1_mmu_rb_insert", node_layouts, on_node, PIN_INSERT, .sight = SEES_PIN_INSERT),
	EVENT("hfi1_mmu_mem_invalidate", node_layouts, on_node, PIN_INVALIDATE),
	EVENT("hfi1_mmu_rb_evict", node_layouts, on_node, PIN_EVICT),
	EVENT("hfi1_mmu_release_node", node_layouts, on_node, PIN_RELEASE,
	      .sight = SEES_PIN_RELEASE),
	EVENT("hfi1_mmu_rb_remove", node_layouts, on_node, PIN_REMOVE),
	EVENT("hfi1_sdma_user_free_queues", LAYOUTS(""), on_close, .system = "hfi1_tx"),
	{ 0 },
};

const struct driver hfi1_driver = {
	.family = "hfi1",
	.title = "the hfi1 pin cache",
	.module = "hfi1",
	.system = "hfi1_mmu",
	.fields = fields,
	.events = events,
	.trace_cmd_events = "-e hfi1_mmu -e hfi1_sdma_user_free_queues",
};
