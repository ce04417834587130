#include "capture/kernel/lookout.h"

#include "capture/kernel/port_counters.h"

struct lookout {
	struct capture *capture;
	bool without_io;
	struct port_counters counters;
};

struct lookout *lookout_new(struct capture *capture, bool without_io)
{
	struct lookout *lookout = xmalloc(sizeof(*lookout));

	*lookout = (struct lookout){ .capture = capture, .without_io = without_io };
	port_counters_open(&lookout->counters);
	return lookout;
}

void lookout_take_stock(struct lookout *lookout, uint64_t time)
{
	lookout_sample(lookout, time);
}

void lookout_sample(struct lookout *lookout, uint64_t time)
{
	port_counters_sample(&lookout->counters, lookout->capture, time);
}

void lookout_free(struct lookout *lookout)
{
	if (!lookout)
		return;
	port_counters_free(&lookout->counters);
	free(lookout);
}
