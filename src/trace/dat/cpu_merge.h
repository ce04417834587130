/* Merges the ring-buffer pages of many CPUs into one stream of events and gaps, in time order. */
#pragma once

#include "trace/dat/clock.h"
#include "trace/dat/page.h"
#include "trace/dat/types.h"

struct page {
	const uint8_t *data; /* good until the feed is asked again */
	size_t present;	     /* less than a page only where the data is cut off */
	uint64_t offset;     /* where it came from, for messages */
};

enum feed_status {
	FEED_PAGE,
	FEED_DAMAGED, /* pages are missing here, and the feed has said why; more may follow */
	FEED_AGAIN,   /* a live feed has no page yet */
	FEED_END,
};

/* Losses that the kernel's per-CPU counters tell of, and no page does. */
struct counted_loss {
	uint64_t overwritten; /* before the first page */
	uint64_t refused;     /* because the buffer was full */
	bool refused_at_end;  /* and not at any time after the first event */
};

/* The pages of one CPU in one buffer. Suppliers embed this. */
struct feed {
	enum feed_status (*next_page)(struct feed *feed, struct page *page);
	uint32_t cpu;
	uint32_t page_size;
	struct counted_loss loss;
	uint64_t complete_until; /* with FEED_AGAIN: no earlier event is still to come */
};

struct cpu_merge;

/* Fills in the source's event, gap and totals. All arguments must outlive the merge. */
struct cpu_merge *cpu_merge_new(struct source *source, struct type_table *types,
				const struct page_layout *layout, const struct clock *clock);
void cpu_merge_tally_in(struct cpu_merge *merge, struct trace *tally);
void cpu_merge_free(struct cpu_merge *merge);

/* Both only before the first cpu_merge_next(). The second tells of a CPU (-1: any) lost throughout.
 */
void cpu_merge_add_feed(struct cpu_merge *merge, struct feed *feed);
void cpu_merge_add_missing(struct cpu_merge *merge, int32_t cpu, enum gap_cause cause,
			   uint64_t count);

/* Likewise. Any CPU may lack events from `time` on. */
void cpu_merge_add_cut(struct cpu_merge *merge, enum gap_cause cause, uint64_t time);

/* Never SOURCE_FAILED. SOURCE_AGAIN while a live feed may yet bring an earlier event. */
enum source_status cpu_merge_next(struct cpu_merge *merge);
