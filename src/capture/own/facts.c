#include "capture/own/facts.h"

#include <sys/utsname.h>
#include <time.h>
#include <unistd.h>

#include "base/launcher.h"
#include "capture/host/host.h"
#include "capture/host/process_end.h"

/* The kernel hands out ids from the bottom. */
enum { FIRST_ID = 0xff00 };

#define FACT(event, kind) [kind] = OWN_EVENT(event, .has_slots = true),
static const struct own_event facts[FACT_KIND_COUNT] = { RECORDER_EVENTS(FACT) };

void fact_format(enum fact_kind kind, struct buf *out)
{
	own_event_format(&facts[kind], FIRST_ID + kind, out);
}

void fact_pack(enum fact_kind kind, const union fact_value *values, struct buf *record)
{
	own_event_pack(&facts[kind], FIRST_ID + kind, getpid(), values, record);
}

uint64_t read_clock(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return (uint64_t)now.tv_sec * NS_PER_S + (uint64_t)now.tv_nsec;
}

uint64_t monotonic_now(void)
{
	return read_clock(CLOCK_MONOTONIC);
}

void fact_pack_host(struct buf *record)
{
	struct host_text boot =
		host_read((struct host_files){ "" }, "/proc/sys/kernel/random/boot_id");
	uint64_t offset = read_clock(CLOCK_REALTIME) - monotonic_now();
	struct utsname host = { 0 };

	uname(&host);
	fact_pack(FACT_HOST,
		  (union fact_value[]){
			  { host.nodename }, { boot.text }, { .number = (int64_t)offset } },
		  record);
}

struct fact_values fact_of_command(int32_t pid, const char *path)
{
	struct placement placement = launcher_placement();

	return (struct fact_values){ { { .number = pid },
				       { .number = placement.rank },
				       { .number = (int64_t)placement.job },
				       { basename(path) } } };
}

struct fact_values fact_of_ending(int32_t pid, const struct demise *end)
{
	return (struct fact_values){ { { .number = pid },
				       { .number = end->status },
				       { .number = end->signal },
				       { .number = (int64_t)end->alive_until },
				       { .number = (int64_t)end->dead_by } } };
}
