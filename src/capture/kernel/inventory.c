#include "capture/kernel/inventory.h"

#include "capture/host/process.h"
#include "capture/kernel/netlink.h"

struct entry {
	const struct netlink_device *device;
	enum netlink_kind kind;
	struct netlink_object listed;
	int32_t process; /* -1 for the kernel, 0 if unknown */
};

struct inventory {
	const struct netlink_device *device; /* that is being asked, and for what */
	enum netlink_kind kind;
	VECTOR(struct entry) entries;
	struct map qp_states; /* by device and number, plus one */
	int32_t last_thread, last_process;
};

static int32_t owner_of(struct inventory *inventory, int32_t thread)
{
	if (thread != inventory->last_thread)
		inventory->last_process = self_sees_host_pids() ? process_of_thread(thread) : 0;
	inventory->last_thread = thread;
	return inventory->last_process;
}

static void add_entry(void *context, const struct netlink_object *listed)
{
	struct inventory *inventory = context;
	int32_t process = listed->is_kernels ? -1 : owner_of(inventory, listed->thread);

	if (inventory->kind == NETLINK_QPS)
		map_put(&inventory->qp_states, inventory->device->index, listed->qpn,
			(void *)((uintptr_t)listed->state + 1));
	*vector_push(&inventory->entries) =
		(struct entry){ inventory->device, inventory->kind, *listed, process };
}

/* An id is in the kernel's state CONNECT from its first try on, so its QP must tell the rest. */
static enum id_state state_of_id(const struct inventory *inventory, const struct entry *entry)
{
	enum { KERNEL_CONNECT = 5, KERNEL_DISCONNECT = 6, KERNEL_BOUND = 7, KERNEL_LISTEN = 8 };
	uintptr_t qp =
		(uintptr_t)map_get(&inventory->qp_states, entry->device->index, entry->listed.qpn);
	uint32_t state = entry->listed.state;

	if (state == KERNEL_LISTEN)
		return ID_LISTENING;
	if (state < KERNEL_CONNECT || state == KERNEL_BOUND)
		return ID_BOUND;
	if (state >= KERNEL_DISCONNECT)
		return ID_CLOSED;
	/* A program may name a QP that it never uses, as UCX does. */
	if (!entry->listed.is_kernels)
		return ID_UP;
	if (qp == QPS_ERR + 1)
		return ID_FAILED;
	return !qp || qp > QPS_RTR ? ID_UP : ID_CONNECTING;
}

static union fact_value word(const char *text)
{
	return (union fact_value){ *text ? text : "-" };
}

static union fact_value number(uint64_t value)
{
	return (union fact_value){ .number = (int64_t)value };
}

static void add_fact(struct fact_batch *batch, const struct inventory *inventory,
		     const struct entry *entry)
{
	const struct netlink_object *it = &entry->listed;
	union fact_value device = word(entry->device->name), owner = word(it->module);
	union fact_value process = { .number = entry->process };

	if (entry->kind == NETLINK_REGIONS)
		fact_batch_add(batch, FACT_REGION,
			       (union fact_value[]){ device, number(it->id), number(it->lkey),
						     number(it->rkey), number(it->length), owner,
						     process });
	else if (entry->kind == NETLINK_QPS)
		fact_batch_add(batch, FACT_QP,
			       (union fact_value[]){ device, number(it->port), number(it->qpn),
						     number(it->peer_qpn), number(it->qp_type),
						     number(it->state), owner, process });
	else
		fact_batch_add(batch, FACT_CONNECTION,
			       (union fact_value[]){ device, number(it->port), number(it->qpn),
						     number(state_of_id(inventory, entry)),
						     word(it->local.text), word(it->peer.text),
						     owner, process });
}

static void add_facts(struct capture *capture, const struct inventory *inventory, uint64_t time)
{
	struct fact_batch batch;

	owners_forget(&capture->owners);
	for (size_t i = 0; i < inventory->entries.count; i++)
		owners_describe(capture, inventory->entries.items[i].process);
	fact_batch_open(&batch, capture, time);
	for (size_t i = 0; i < inventory->entries.count; i++)
		add_fact(&batch, inventory, &inventory->entries.items[i]);
	fact_batch_close(&batch);
}

static int take(struct capture *capture, uint64_t time, enum netlink_kind first,
		enum netlink_kind last, struct error *error)
{
	struct inventory inventory = { 0 };
	struct netlink_devices devices = { 0 };
	int status = netlink_list_devices(&devices, error);
	struct error later;

	for (size_t i = 0; i < devices.list.count; i++) {
		inventory.device = &devices.list.items[i];
		for (inventory.kind = first; inventory.kind <= last; inventory.kind++)
			status |= netlink_visit(inventory.device, inventory.kind, add_entry,
						&inventory, status ? &later : error);
	}
	add_facts(capture, &inventory, time);
	free(devices.list.items);
	free(inventory.entries.items);
	map_free(&inventory.qp_states, NULL);
	return status;
}

int inventory_take(struct capture *capture, uint64_t time, struct error *error)
{
	return take(capture, time, NETLINK_REGIONS, NETLINK_REGIONS, error);
}

int inventory_take_connections(struct capture *capture, uint64_t time, struct error *error)
{
	return take(capture, time, NETLINK_CM_IDS, NETLINK_QPS, error);
}

bool inventory_may_be_partial(void)
{
	return netlink_devices_are_exclusive();
}
