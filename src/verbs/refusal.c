#include "verbs/refusal.h"

#include <linux/capability.h>
#include <sys/resource.h>

#define STATUS_FILE "/proc/self/status"

enum {
	NEEDS_WRITING = IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_REMOTE_WRITE |
			IBV_ACCESS_REMOTE_ATOMIC | IBV_ACCESS_MW_BIND
};

static atomic_bool has_device_memory;

static bool is_gpu_file(const char *path)
{
	static const char *const prefixes[] = { "/dev/nvidia", "/dev/kfd", "/dev/dri/",
						"/dev/accel/" };

	for (size_t i = 0; i < ARRAY_SIZE(prefixes); i++)
		if (strncmp(path, prefixes[i], strlen(prefixes[i])) == 0)
			return true;
	return false;
}

static bool maps_a_gpu(void)
{
	struct maps maps;
	struct mapping mapping;
	bool found = false;

	if (!maps_open(&maps, 0, false))
		return false;
	while (!found && maps_next(&maps, &mapping))
		found = is_gpu_file(mapping.path);
	maps_close(&maps);
	return found;
}

bool is_device_memory(uintptr_t address)
{
	struct maps maps;
	struct mapping mapping;

	if (!page_is_absent(address) || !maps_open(&maps, address, false))
		return false;
	bool is_mapped = maps_next(&maps, &mapping) && mapping.start <= address;
	maps_close(&maps);
	/* A GPU's driver reserves its addresses with a mapping that the host cannot read. */
	bool found = is_mapped && (is_gpu_file(mapping.path) ||
				   (!mapping.readable && (has_device_memory || maps_a_gpu())));
	if (found)
		has_device_memory = true;
	return found;
}

bool pinned_device_memory(uintptr_t address)
{
	/* Pinning has made the host's own pages resident. */
	return has_device_memory ? page_is_absent(address) : is_device_memory(address);
}

static void read_mappings(struct refusal *refusal, const struct region_facts *wanted)
{
	struct maps maps;
	struct mapping mapping;
	uint64_t reached = wanted->addr, end = wanted->addr + wanted->length;
	bool read_only = false;

	if (!maps_open(&maps, 0, false))
		return;
	for (; maps_next(&maps, &mapping); refusal->maps++) {
		if (reached < end && mapping.start <= reached && reached < mapping.end) {
			reached = mapping.end;
			read_only |= !mapping.writable;
		}
	}
	maps_close(&maps);
	if (wanted->kind != MEMORY_HOST)
		return;
	if (reached < end || end < wanted->addr)
		refusal->range = RANGE_UNMAPPED;
	else if (read_only && (wanted->access & NEEDS_WRITING))
		refusal->range = RANGE_READ_ONLY;
}

/* The capability counts only in the first user namespace, which maps every id to itself. */
static bool may_lock_any_amount(void)
{
	uint64_t capabilities = 0;
	struct lines ids;

	read_number(STATUS_FILE, "CapEff:", 16, &capabilities);
	if (!(capabilities >> CAP_IPC_LOCK & 1))
		return false;
	if (!lines_open(&ids, "/proc/self/uid_map"))
		return true;
	const char *line = lines_next(&ids);
	lines_close(&ids);
	return line && strstr(line, " 4294967295");
}

int64_t memlock_in_force(void)
{
	struct rlimit limit;

	if (getrlimit(RLIMIT_MEMLOCK, &limit) || limit.rlim_cur > INT64_MAX ||
	    may_lock_any_amount())
		return -1;
	return (int64_t)limit.rlim_cur;
}

struct refusal refusal_figures(struct ibv_context *verbs, const struct region_facts *wanted)
{
	struct refusal refusal = { .memlock = memlock_in_force() };
	struct context *context = context_of(verbs);
	struct ibv_device_attr device;

	read_mappings(&refusal, wanted);
	read_number("/proc/sys/vm/max_map_count", "", 10, &refusal.max_map_count);
	if (read_number(STATUS_FILE, "VmPin:", 10, &refusal.pinned))
		refusal.pinned *= 1024;
	if (context)
		refusal.regions = context->device->regions;
	if (REAL(ibv_query_device) && REAL(ibv_query_device)(verbs, &device) == 0 &&
	    device.max_mr > 0)
		refusal.max_mr = (uint64_t)device.max_mr;
	return refusal;
}
