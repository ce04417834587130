/* Regions of rdmavt, the verbs layer under hfi1 and qib. Keys and addresses print as bare hex. */
#include "drivers/driver.h"
#include "model/region/pages.h"

enum {
	DEV,
	LKEY,
	IOVA,
	USER_BASE,
	LENGTH,
	VADDR,
	M,
	N,
	LEN,
	OFFSET,
	IBMR_IOVA,
	IBMR_LENGTH,
	IVADDR,
	ILENGTH
};

static const char *const fields[] = {
	[DEV] = "dev",
	[LKEY] = "lkey",
	[IOVA] = "iova",
	[USER_BASE] = "user_base",
	[LENGTH] = "length",
	[VADDR] = "vaddr",
	[M] = "m",
	[N] = "n",
	[LEN] = "len",
	[OFFSET] = "offset",
	[IBMR_IOVA] = "ibmr_iova",
	[IBMR_LENGTH] = "ibmr_length",
	[IVADDR] = "ivaddr",
	[ILENGTH] = "ilength",
	NULL,
};

static void on_page(const struct driver_call *call)
{
	const struct record *record = &call->record;
	/* Before 5.3 the key is never filled in, and text hashes the address. */
	bool rich = record_has(record, IOVA);

	pages_entered(call->origin,
		      &(struct page_fact){
			      .event = record->event,
			      .family = "rdmavt",
			      .device = driver_intern(call, DEV),
			      .type = (enum region_type)call->variant,
			      .segment = record_u32(record, M),
			      .page_in_segment = record_u32(record, N),
			      .page_size = record_number(record, LEN),
			      .address = record_number(record, VADDR),
			      .address_is_real = rich || !record->event->type->is_text,
			      .has_region = rich,
			      .key = rich ? record_u32(record, LKEY) : 0,
			      .iova = record_number(record, IOVA),
			      .user_base = record_number(record, USER_BASE),
			      .length = record_number(record, LENGTH),
			      .offset = record_u32(record, OFFSET),
		      });
}

static void on_map(const struct driver_call *call)
{
	const struct record *record = &call->record;

	pages_mapped(call->origin, &(struct mapping_fact){
					   .event = record->event,
					   .device = driver_intern(call, DEV),
					   .core_iova = record_number(record, IBMR_IOVA),
					   .iova = record_number(record, IOVA),
					   .user_base = record_number(record, USER_BASE),
					   .length = record_number(record, IBMR_LENGTH),
				   });
}

static void on_sge(const struct driver_call *call)
{
	const struct record *record = &call->record;

	pages_accessed(call->origin, &(struct access_fact){ record->event, driver_intern(call, DEV),
							    record_u32(record, LKEY),
							    record_number(record, IVADDR),
							    record_u32(record, ILENGTH) });
}

static const char *const page_layouts[] = {
	"[{dev:s}] lkey {lkey:x} iova {iova:x} user_base {user_base:x} mr_len {length:d} vaddr "
	"{vaddr:p} page {} m {m:d} n {n:d} len {len:D} off {offset:D}",
	"[{dev:s}] vaddr {vaddr:p} page {} m {m:d} n {n:d} len {len:D}",
	NULL,
};
static const char *const map_layouts[] = {
	"[{dev:s}] ibmr_iova {ibmr_iova:x} iova {iova:x} user_base {user_base:x} length "
	"{ibmr_length:X}",
	NULL,
};
static const char *const sge_layouts[] = {
	"[{dev:s}] mr {} ivaddr {ivaddr:x} lkey {lkey:x} {} ilength {ilength:D}",
	NULL,
};

static const struct driver_event events[] = {
	EVENT("rvt_mr_user_seg", page_layouts, on_page, REGION_USER),
	EVENT("rvt_mr_page_seg", page_layouts, on_page, REGION_FAST_REG, EVENT_PER_IO),
	EVENT("rvt_mr_fmr_seg", page_layouts, on_page, REGION_FMR, EVENT_PER_IO),
	EVENT("rvt_map_mr_sg", map_layouts, on_map, .flags = EVENT_PER_IO),
	EVENT("rvt_sge_new", sge_layouts, on_sge, .flags = EVENT_PER_IO),
	EVENT("rvt_sge_adjacent", sge_layouts, on_sge, .flags = EVENT_PER_IO),
	{ 0 },
};

const struct driver rdmavt_mr_driver = {
	.family = "rdmavt",
	.title = "rdmavt regions",
	.module = "rdmavt",
	.system = "rvt_mr",
	.fields = fields,
	.events = events,
	.trace_cmd_events = "-e rvt_mr",
};
