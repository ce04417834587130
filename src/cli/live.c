#include "cli/live.h"

const char *read_buffer_size(const char *text, void *target)
{
	return !read_size(text, target) && *(uint64_t *)target >= 4096
		       ? NULL
		       : "a size from 4K up, such as 16M";
}

const char *read_time_limit(const char *text, void *target)
{
	return !read_duration(text, target) && *(uint64_t *)target
		       ? NULL
		       : "a time above 0, such as 30 (seconds) or 500ms";
}

int live_open(struct live *live, const struct live_options *options, struct error *error)
{
	*live = (struct live){ .options = options };
	/* First, so that no module can come between a look at its events and this. */
	module_watch_open(&live->modules);
	live->capture = capture_open(options->buffer_size, error);
	if (!live->capture)
		return -1;
	live->lookout = lookout_new(live->capture);
	if (live_enable_events(live, error))
		return -1;
	live_choose_probes(live);
	return 0;
}

void live_take_stock(struct live *live, uint64_t time)
{
	live_list_regions(live, time);
	lookout_take_stock(live->lookout, time);
}

int live_start(struct live *live, uint64_t *started_at, struct error *error)
{
	capture_refresh(live->capture);
	*started_at = monotonic_now();
	if (capture_start(live->capture, error))
		return -1;
	live_take_stock(live, *started_at);
	return 0;
}

void live_sample(struct live *live, uint64_t now)
{
	live_sample_regions(live, now);
	lookout_sample(live->lookout, now);
	capture_refresh(live->capture);
}

int live_stop(struct live *live, struct error *error)
{
	uint64_t pause = 0;

	live_follow_modules(live);

	/* First, so that the owners in these events can still be dated before them. */
	int status = capture_drain(live->capture, &pause, error);

	live_note_absent_families(live);
	live_list_regions(live, monotonic_now());
	lookout_finish(live->lookout, monotonic_now());
	return capture_stop(live->capture, error) | status;
}

void live_free(struct live *live)
{
	capture_free(live->capture);
	lookout_free(live->lookout);
	live_free_probes(live);
	module_watch_close(&live->modules);
}
