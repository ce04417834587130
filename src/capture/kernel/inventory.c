#include "capture/kernel/inventory.h"

#include "capture/host/process.h"
#include "capture/kernel/netlink.h"

struct listed_region {
	const struct netlink_device *device;
	struct netlink_region listed;
	int32_t process; /* -1 for the kernel, 0 if unknown */
};

struct inventory {
	const struct netlink_device *device; /* that is being asked */
	VECTOR(struct listed_region) regions;
	int32_t last_thread, last_process;
};

static int32_t owner_of(struct inventory *inventory, int32_t thread)
{
	if (thread != inventory->last_thread)
		inventory->last_process = self_sees_host_pids() ? process_of_thread(thread) : 0;
	inventory->last_thread = thread;
	return inventory->last_process;
}

static void add_region(void *context, const struct netlink_region *listed)
{
	struct inventory *inventory = context;
	int32_t process = listed->is_kernels ? -1 : owner_of(inventory, listed->thread);

	*vector_push(&inventory->regions) =
		(struct listed_region){ inventory->device, *listed, process };
}

static void add_facts(struct capture *capture, const struct inventory *inventory, uint64_t time)
{
	struct fact_batch batch;

	owners_forget(&capture->owners);
	for (size_t i = 0; i < inventory->regions.count; i++)
		owners_describe(capture, inventory->regions.items[i].process);
	fact_batch_open(&batch, capture, time);
	for (size_t i = 0; i < inventory->regions.count; i++) {
		const struct listed_region *region = &inventory->regions.items[i];
		const struct netlink_region *listed = &region->listed;

		fact_batch_add(&batch, FACT_REGION,
			       (union fact_value[]){ { region->device->name },
						     { .number = listed->id },
						     { .number = listed->lkey },
						     { .number = listed->rkey },
						     { .number = (int64_t)listed->length },
						     { *listed->module ? listed->module : "-" },
						     { .number = region->process } });
	}
	fact_batch_close(&batch);
}

int inventory_take(struct capture *capture, uint64_t time, struct error *error)
{
	struct inventory inventory = { 0 };
	struct netlink_devices devices = { 0 };
	int status = netlink_list_devices(&devices, error);
	struct error later;

	for (size_t i = 0; i < devices.list.count; i++) {
		inventory.device = &devices.list.items[i];
		status |= netlink_visit_regions(inventory.device, add_region, &inventory,
						status ? &later : error);
	}
	add_facts(capture, &inventory, time);
	free(devices.list.items);
	free(inventory.regions.items);
	return status;
}

bool inventory_may_be_partial(void)
{
	return netlink_devices_are_exclusive();
}
