#include "capture/own/facts.h"

#include <sys/utsname.h>
#include <time.h>
#include <unistd.h>

#include "capture/host/host.h"
#include "capture/host/launcher.h"
#include "capture/host/process_end.h"
#include "capture/own/user_format.h"

/* The kernel hands out ids from the bottom. Every field takes a slot, used whole or not. */
enum {
	FIRST_ID = 0xff00,
	PID_AT = 4,
	COMMON_SIZE = 8,
	SLOT_SIZE = 8,
	MAX_FIELDS = 12,
	MAX_TEXT = 1024
};

static const struct fact_type {
	const char *name;
	struct fact_field {
		const char *name;
		const char *conversion; /* "%s", or one for a long long */
	} fields[MAX_FIELDS];
} types[FACT_KIND_COUNT] = {
	[FACT_HOST] = { "rdmatrace_host",
			{ { "host", "%s" }, { "boot_id", "%s" }, { "realtime_offset", "%lld" } } },
	[FACT_ENABLED] = { "rdmatrace_enabled", { { "event", "%s" } } },
	[FACT_UNAVAILABLE] = { "rdmatrace_unavailable", { { "what", "%s" }, { "why", "%s" } } },
	[FACT_PROCESS] = { "rdmatrace_process",
			   { { "proc", "%lld" },
			     { "memlock", "%lld" },
			     { "name", "%s" },
			     { "cgroup", "%s" } } },
	[FACT_REGION] = { "rdmatrace_region",
			  { { "dev", "%s" },
			    { "id", "%lld" },
			    { "lkey", "0x%llx" },
			    { "rkey", "0x%llx" },
			    { "length", "%llu" },
			    { "owner", "%s" },
			    { "proc", "%lld" } } },
	[FACT_COUNTER] = { "rdmatrace_counter",
			   { { "dev", "%s" },
			     { "port", "%lld" },
			     { "name", "%s" },
			     { "value", "%llu" },
			     { "rise", "%llu" } } },
	[FACT_COMMAND] = { "rdmatrace_command",
			   { { "proc", "%lld" },
			     { "rank", "%lld" },
			     { "job", "0x%llx" },
			     { "name", "%s" } } },
	[FACT_ENDING] = { "rdmatrace_ending",
			  { { "proc", "%lld" },
			    { "status", "%lld" },
			    { "signal", "%lld" },
			    { "alive_until", "%llu" },
			    { "dead_by", "%llu" } } },
	[FACT_TALLY] = { "rdmatrace_tally", { { "requests", "%llu" } } },
	[FACT_UNRECORDED] = { "rdmatrace_unrecorded", { { "since", "%llu" }, { "lost", "%llu" } } },
	[FACT_ADDRESS] = { "rdmatrace_address",
			   { { "stack", "0x%llx" },
			     { "depth", "%lld" },
			     { "offset", "0x%llx" },
			     { "module", "%s" } } },
};

static size_t count_fields(const struct fact_type *type)
{
	size_t count = 0;

	while (count < MAX_FIELDS && type->fields[count].name)
		count++;
	return count;
}

static bool is_text(const struct fact_field *field)
{
	return !strcmp(field->conversion, "%s");
}

void fact_format(enum fact_kind kind, struct buf *out)
{
	const struct fact_field *fields = types[kind].fields;
	size_t count = count_fields(&types[kind]);

	user_format_head(types[kind].name, FIRST_ID + kind, out);
	for (size_t i = 0; i < count; i++)
		buf_addf(out, "\tfield:%s %s;\toffset:%zu;\tsize:%d;\tsigned:1;\n",
			 is_text(&fields[i]) ? "__data_loc char[]" : "long long", fields[i].name,
			 COMMON_SIZE + i * SLOT_SIZE, is_text(&fields[i]) ? 4 : 8);
	buf_adds(out, "\nprint fmt: \"");
	for (size_t i = 0; i < count; i++)
		buf_addf(out, "%s%s=%s", i ? " " : "", fields[i].name, fields[i].conversion);
	buf_addc(out, '"');
	for (size_t i = 0; i < count; i++)
		buf_addf(out, is_text(&fields[i]) ? ", __get_str(%s)" : ", REC->%s",
			 fields[i].name);
	buf_addc(out, '\n');
}

void fact_pack(enum fact_kind kind, const union fact_value *values, struct buf *record)
{
	size_t count = count_fields(&types[kind]);
	uint16_t id = (uint16_t)(FIRST_ID + kind);
	int32_t pid = getpid();

	buf_fill(record, '\0', COMMON_SIZE + count * SLOT_SIZE);
	memcpy(record->data, &id, sizeof(id));
	memcpy(record->data + PID_AT, &pid, sizeof(pid));
	for (size_t i = 0, at = COMMON_SIZE; i < count; i++, at += SLOT_SIZE) {
		if (!is_text(&types[kind].fields[i])) {
			memcpy(record->data + at, &values[i].number, sizeof(values[i].number));
			continue;
		}

		size_t length = strnlen(values[i].text, MAX_TEXT);
		uint32_t place = (uint32_t)((length + 1) << 16 | record->length);

		memcpy(record->data + at, &place, sizeof(place));
		buf_add(record, values[i].text, length);
		buf_addc(record, '\0');
	}
}

static uint64_t read_clock(clockid_t clock)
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
