#include "capture/kernel/roll_call.h"

#include "capture/host/process.h"
#include "capture/kernel/netlink.h"

/* A roll call is followed by a rest of this many times its length. */
enum { REST_FACTOR = 20 };

struct known_region {
	struct netlink_device device;
	struct netlink_object listed;
	int32_t process; /* 0 if unknown */
	uint64_t round;	 /* in which it last answered */
	bool is_news;
};

struct asking {
	struct roll_call *roll;
	const struct netlink_device *device;
	int32_t last_thread, last_process;
};

static void note_region(void *context, const struct netlink_object *listed)
{
	struct asking *asking = context;
	struct map *regions = &asking->roll->regions;
	struct known_region *known = map_get(regions, asking->device->index, listed->id);

	if (listed->is_kernels)
		return;
	if (!known) {
		if (listed->thread != asking->last_thread && self_sees_host_pids())
			asking->last_process = process_of_thread(listed->thread);
		asking->last_thread = listed->thread;
		known = xmalloc(sizeof(*known));
		*known = (struct known_region){ *asking->device, *listed, asking->last_process,
						.is_news = true };
		map_put(regions, asking->device->index, listed->id, known);
	}
	known->round = asking->roll->round;
}

static void drop_absent(struct roll_call *roll, struct capture *capture, uint64_t time)
{
	VECTOR(struct known_region *) absent = { 0 };
	struct known_region *known;
	struct fact_batch batch;

	map_for_each(known, &roll->regions)
		if (known->round != roll->round)
			*vector_push(&absent) = known;
	fact_batch_open(&batch, capture, time);
	for (size_t i = 0; i < absent.count; i++) {
		known = absent.items[i];
		fact_batch_add(&batch, FACT_UNLISTED,
			       (union fact_value[]){ { known->device.name },
						     { .number = known->listed.id } });
		free(map_remove(&roll->regions, known->device.index, known->listed.id));
	}
	fact_batch_close(&batch);
	free(absent.items);
}

static void list_present(struct roll_call *roll, struct capture *capture, uint64_t time,
			 bool lists_all)
{
	struct known_region *known;
	struct fact_batch batch;

	map_for_each(known, &roll->regions) {
		known->is_news |= lists_all && known->round == roll->round;
		if (known->is_news)
			owners_describe(capture, known->process);
	}
	fact_batch_open(&batch, capture, time);
	map_for_each(known, &roll->regions) {
		if (known->is_news)
			fact_batch_add(
				&batch, FACT_REGION,
				(union fact_value[]){ { known->device.name },
						      { .number = known->listed.id },
						      { .number = known->listed.lkey },
						      { .number = known->listed.rkey },
						      { .number = (int64_t)known->listed.length },
						      { "-" },
						      { .number = known->process } });
		known->is_news = false;
	}
	fact_batch_close(&batch);
}

int roll_call_take(struct roll_call *roll, struct capture *capture, uint64_t time, bool lists_all,
		   struct error *error)
{
	uint64_t began = monotonic_now();
	struct netlink_devices devices = { 0 };
	struct asking asking = { .roll = roll };
	int status = netlink_list_devices(&devices, error);
	struct error later;

	roll->round++;
	for (size_t i = 0; i < devices.list.count; i++) {
		asking.device = &devices.list.items[i];
		status |= netlink_visit(asking.device, NETLINK_REGIONS, note_region, &asking,
					status ? &later : error);
	}
	free(devices.list.items);
	list_present(roll, capture, time, lists_all);
	/* A list that broke off proves no absence. */
	if (!status)
		drop_absent(roll, capture, time);
	roll->due = began + (monotonic_now() - began) * REST_FACTOR;
	return status;
}

bool roll_call_is_due(const struct roll_call *roll, uint64_t now)
{
	return now >= roll->due;
}

void roll_call_dismiss(struct roll_call *roll, struct capture *capture, uint64_t time)
{
	roll->round++;
	if (roll->regions.count)
		drop_absent(roll, capture, time);
}

void roll_call_free(struct roll_call *roll)
{
	map_free(&roll->regions, free);
}
