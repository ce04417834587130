#include "capture/kernel/live_source.h"

#include <stdio.h>
#include <sys/utsname.h>

#include "capture/kernel/page_queue.h"
#include "trace/dat/cpu_merge.h"
#include "trace/names.h"

struct live_feed {
	struct feed feed;
	const struct capture *capture;
	struct page_queue waiting;
	struct queued_page *in_hand;
};

struct live_source {
	struct source source;
	struct listener listener;
	const struct capture *capture;
	struct type_table types;
	size_t formats_added;
	struct clock clock;
	struct cpu_merge *merge;
	struct live_feed *feeds;
};

static void put_page(struct page_sink *sink, uint32_t cpu, const uint8_t *page)
{
	struct live_source *live = container_of(sink, struct live_source, listener.pages);

	page_queue_push(&live->feeds[cpu].waiting, &live->capture->layout, page);
}

static void set_task(struct listener *listener, int32_t pid, const char *name)
{
	trace_set_task_name(&container_of(listener, struct live_source, listener)->source.trace,
			    pid, span_of(name));
}

static void redescribe(struct listener *listener)
{
	struct live_source *live = container_of(listener, struct live_source, listener);
	const struct catalogue *catalogue = &live->capture->catalogue;

	while (live->formats_added < catalogue->formats.count) {
		const struct stored_format *format =
			&catalogue->formats.items[live->formats_added++];

		types_add(&live->types, span_of(format->system), span_of(format->text));
	}
	trace_forget_addresses(&live->source.trace);
}

static enum feed_status next_page(struct feed *base, struct page *page)
{
	struct live_feed *feed = container_of(base, struct live_feed, feed);

	free(feed->in_hand);
	feed->in_hand = page_queue_pop(&feed->waiting);
	if (feed->in_hand) {
		*page = (struct page){ feed->in_hand->data, feed->in_hand->size, 0 };
		return FEED_PAGE;
	}
	base->complete_until = feed->capture->cpus.items[base->cpu].complete_until;
	return feed->capture->instance ? FEED_AGAIN : FEED_END;
}

static enum source_status next(struct source *source, struct error *error)
{
	struct live_source *live = container_of(source, struct live_source, source);
	enum source_status status = cpu_merge_next(live->merge);

	(void)error;
	if (status == SOURCE_AGAIN)
		source->complete_until = capture_complete_until(live->capture);
	return status;
}

static bool load_table(struct trace *trace, enum trace_table table, struct buf *out)
{
	const struct buf *strings =
		&container_of(trace, struct live_source, source.trace)->capture->strings;

	if (table != TABLE_STRINGS)
		return symbols_load_table(trace, table, out);
	buf_add(out, strings->data, strings->length);
	return true;
}

static void close_source(struct source *source)
{
	struct live_source *live = container_of(source, struct live_source, source);

	for (size_t cpu = 0; cpu < source->trace.cpu_count; cpu++) {
		page_queue_free(&live->feeds[cpu].waiting);
		free(live->feeds[cpu].in_hand);
	}
	free(live->feeds);
	cpu_merge_free(live->merge);
	types_free(&live->types);
	trace_release(&source->trace);
	free(live);
}

struct source *live_source_open(struct capture *capture, const char *name, struct selector selector)
{
	struct live_source *live = xmalloc(sizeof(*live));
	struct trace *trace = &live->source.trace;
	struct utsname host = { 0 };

	*live = (struct live_source){
		.source = { .next = next,
			    .close = close_source,
			    .trace = { .name = name,
				       .format = "live",
				       .long_size = capture->layout.long_size,
				       .page_size = capture->layout.size,
				       .cpu_count = (unsigned)capture->cpus.count,
				       .clock = CAPTURE_CLOCK,
				       .load_table = load_table } },
		.listener = { { put_page }, set_task, redescribe },
		.capture = capture,
		.feeds = xcalloc(capture->cpus.count, sizeof(*live->feeds)),
	};
	uname(&host);
	snprintf(trace->kernel, sizeof(trace->kernel), "%s", host.release);
	types_init(&live->types, trace, selector);
	redescribe(&live->listener);
	live->merge = cpu_merge_new(&live->source, &live->types, &capture->layout, &live->clock);
	for (uint32_t cpu = 0; cpu < trace->cpu_count; cpu++) {
		live->feeds[cpu].capture = capture;
		live->feeds[cpu].feed =
			(struct feed){ next_page, .cpu = cpu, .page_size = trace->page_size };
		cpu_merge_add_feed(live->merge, &live->feeds[cpu].feed);
	}
	capture_put_preamble(capture, capture->opened_at, 0, &live->listener.pages);
	capture_listen(capture, &live->listener);
	return &live->source;
}
