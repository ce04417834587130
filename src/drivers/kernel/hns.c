/* HiSilicon's hns: what was asked of each buffer, and the regions that were built. */
#include "drivers/driver.h"
#include "model/region/buffer.h"

enum {
	COUNT,
	PAGE_SHIFT,
	TABLE_ONLY,
	SIZE_0,
	HOPS_0,
	SIZE_1,
	HOPS_1,
	SIZE_2,
	HOPS_2,
	IOVA,
	SIZE,
	KEY,
	PD,
	HOPS,
	PAGES,
	TYPE
};

static const char *const fields[] = {
	[COUNT] = "region_count",
	[PAGE_SHIFT] = "page_shift",
	[TABLE_ONLY] = "mtt_only",
	[SIZE_0] = "region0_size",
	[HOPS_0] = "region0_hopnum",
	[SIZE_1] = "region1_size",
	[HOPS_1] = "region1_hopnum",
	[SIZE_2] = "region2_size",
	[HOPS_2] = "region2_hopnum",
	[IOVA] = "iova",
	[SIZE] = "size",
	[KEY] = "key",
	[PD] = "pd",
	[HOPS] = "pbl_hop_num",
	[PAGES] = "npages",
	[TYPE] = "type",
	NULL,
};

/* The driver's code for direct addressing. */
enum { NO_HOPS = 255 };

static uint32_t hops_of(const struct record *record, int field)
{
	return record_u32(record, field) == NO_HOPS ? 0 : record_u32(record, field);
}

static void on_buffer(const struct driver_call *call)
{
	const struct record *record = &call->record;
	uint32_t shift = record_u32(record, PAGE_SHIFT);
	struct buffer_request request = {
		.part_count = record_u32(record, COUNT),
		.page_size = shift < 64 ? UINT64_C(1) << shift : 0,
		.table_only = record_number(record, TABLE_ONLY),
	};

	for (int part = 0; part < BUFFER_MAX_PARTS; part++) {
		request.parts[part].size = record_u32(record, SIZE_0 + 2 * part);
		request.parts[part].hops = hops_of(record, HOPS_0 + 2 * part);
	}
	buffer_requested(call->origin, record->event, "hns", &request);
}

static void on_region(const struct driver_call *call)
{
	static const enum region_type types[] = { REGION_USER, REGION_FAST_REG, REGION_OTHER,
						  REGION_DMA };
	const struct record *record = &call->record;
	uint32_t type = record_u32(record, TYPE);

	buffer_region_built(call->origin,
			    &(struct built_region_fact){
				    .event = record->event,
				    .family = "hns",
				    .type = type < ARRAY_SIZE(types) ? types[type] : REGION_OTHER,
				    .key = record_u32(record, KEY),
				    .pd = record_u32(record, PD),
				    .iova = record_number(record, IOVA),
				    .size = record_number(record, SIZE),
				    .hops = hops_of(record, HOPS),
				    .pages = record_u32(record, PAGES),
			    });
}

#define PART(n) "rg " #n " (sz:{region" #n "_size:d}, hop:{region" #n "_hopnum:d})"

static const char *const buffer_layouts[] = {
	"rg cnt:{region_count:d}, pg_sft:{page_shift:x}, mtt_only:{mtt_only:y}, " PART(0) ", " PART(
		1) ", " PART(2),
	NULL,
};
static const char *const region_layouts[] = {
	"iova:{iova:x}, size:{size:d}, key:{key:d}, pd:{pd:d}, pbl_hop:{pbl_hop_num:d}, "
	"npages:{npages:d}, type:{type:d},",
	NULL,
};

static const struct driver_event events[] = {
	EVENT("hns_buf_attr", buffer_layouts, on_buffer, .flags = EVENT_BLANK_AFTER),
	EVENT("hns_mr", region_layouts, on_region),
	{ 0 },
};

const struct driver hns_driver = {
	.family = "hns",
	.title = "hns regions",
	.module = "hns_roce_hw_v2",
	.system = "hns_roce",
	.fields = fields,
	.events = events,
	.trace_cmd_events = "-e hns_mr -e hns_buf_attr",
};
