/* librdmacm: its ids, their calls and events, and every refusal. */
#include "verbs/address.h"
#include "verbs/events.h"
#include "verbs/object.h"

/* The events of an id that the program has taken. */
struct ledger {
	struct pooled pooled;
	struct entry entry;
	_Atomic uint32_t taken, acknowledged;
};

static struct table ledgers;
static struct pool pool;

static struct ledger *ledger_of(const struct rdma_cm_id *id)
{
	return table_get(&ledgers, (uintptr_t)id, struct ledger, entry);
}

static void close_ledger(struct ledger *ledger)
{
	if (!ledger)
		return;
	tables_lock();
	table_remove(&ledgers, &ledger->entry);
	pool_put(&pool, &ledger->pooled);
	tables_unlock();
}

/* Some ids are made inside the library, so each call that can be the first comes here. */
static void follow(const struct rdma_cm_id *id, const struct rdma_cm_id *listener)
{
	KEEP_ERRNO;
	struct ledger *ledger = ledger_of(id) ? NULL : pool_get(&pool, sizeof(*ledger));

	if (!ledger)
		return;
	rdmatrace_start();
	ledger->taken = ledger->acknowledged = 0;
	tables_lock();
	table_add(&ledgers, &ledger->entry, (uintptr_t)id);
	tables_unlock();
	object_made(id->verbs, id,
		    (struct verbs_object){ .kind = OBJECT_CM_ID, .parent = (uintptr_t)listener });
}

static const char *device_of(const struct rdma_cm_id *id)
{
	return id->verbs ? id->verbs->device->name : "-";
}

static struct call begin(const char *name, const struct rdma_cm_id *id)
{
	struct call call = call_begin(name, id->verbs, id);

	follow(id, NULL);
	call.qpn = id->qp ? id->qp->qp_num : 0;
	return call;
}

/* A program that tries again mostly does so with a new id. */
static struct call begin_on_any_id(const char *name, const struct rdma_cm_id *id)
{
	struct call call = begin(name, id);

	call.subject = 0;
	return call;
}

/* For a call that has an event as its answer, this comes first: another thread may take that. */
static void record_call(const struct rdma_cm_id *id, enum cm_call call, const struct sockaddr *peer)
{
	KEEP_ERRNO;

	EMIT(verbs_cm_call, .dev = device_of(id), .id = (uintptr_t)id,
	     .local = socket_text(&id->route.addr.src_addr).text,
	     .peer = socket_text(peer ? peer : &id->route.addr.dst_addr).text,
	     .qpn = id->qp ? id->qp->qp_num : 0, .call = call, .stack = rdmatrace_stack());
}

static void record_event(const struct rdma_cm_event *event)
{
	KEEP_ERRNO;
	const struct rdma_cm_id *id = event->id;

	follow(id, event->listen_id);
	EMIT(verbs_cm_event, .dev = device_of(id), .id = (uintptr_t)id,
	     .local = socket_text(&id->route.addr.src_addr).text,
	     .peer = socket_text(&id->route.addr.dst_addr).text, .qpn = id->qp ? id->qp->qp_num : 0,
	     .event = event->event, .status = event->status);
	if (event->status)
		calls_explained();
}

/* An id with no channel waits in the call. Some builds take that event past our hook. */
static int awaited(const struct call *call, const struct rdma_cm_id *id,
		   const struct rdma_cm_event *before, int result)
{
	if (result && id->event && id->event != before && id->event->status &&
	    !call_is_explained(call, errno))
		record_event(id->event);
	return result;
}

#define AWAIT(call, id, name, ...)                                      \
	__extension__({                                                 \
		const struct rdma_cm_event *before = (id)->event;       \
		awaited(call, id, before, REAL(name)(id, __VA_ARGS__)); \
	})

/* A request counts against the id that listened. */
static struct ledger *ledger_for(const struct rdma_cm_event *event)
{
	return ledger_of(event->event == RDMA_CM_EVENT_CONNECT_REQUEST ? event->listen_id
								       : event->id);
}

int hook_rdma_get_cm_event(struct rdma_event_channel *channel, struct rdma_cm_event **event)
{
	struct call call = call_begin("rdma_get_cm_event", NULL, NULL);
	int result = REAL(rdma_get_cm_event)(channel, event);

	if (result)
		return is_only_not_ready() ? result : call_returned(&call, result, NO_ARGUMENTS);
	record_event(*event);

	struct ledger *ledger = ledger_for(*event);
	if (ledger)
		ledger->taken++;
	return result;
}

int hook_rdma_ack_cm_event(struct rdma_cm_event *event)
{
	struct call call = call_begin("rdma_ack_cm_event", NULL, NULL);
	struct ledger *ledger = event ? ledger_for(event) : NULL;

	if (ledger)
		ledger->acknowledged++;
	return call_returned(&call, REAL(rdma_ack_cm_event)(event), NO_ARGUMENTS);
}

struct rdma_event_channel *hook_rdma_create_event_channel(void)
{
	struct call call = call_begin("rdma_create_event_channel", NULL, NULL);

	return call_made(&call, REAL(rdma_create_event_channel)(), NO_ARGUMENTS);
}

int hook_rdma_create_id(struct rdma_event_channel *channel, struct rdma_cm_id **id, void *owner,
			enum rdma_port_space space)
{
	struct call call = call_begin("rdma_create_id", NULL, NULL);
	int result = REAL(rdma_create_id)(channel, id, owner, space);

	if (result == 0) {
		/* The end of the last id at this address may have passed our hooks by. */
		close_ledger(ledger_of(*id));
		follow(*id, NULL);
	}
	return call_returned(&call, result, "ps=0x%x", space);
}

int hook_rdma_create_ep(struct rdma_cm_id **id, struct rdma_addrinfo *address, struct ibv_pd *pd,
			struct ibv_qp_init_attr *attr)
{
	struct call call = call_begin("rdma_create_ep", NULL, NULL);
	int result = REAL(rdma_create_ep)(id, address, pd, attr);

	if (result == 0)
		follow(*id, NULL);
	return call_returned(&call, result, "src_addr=%s,dst_addr=%s",
			     socket_text(address->ai_src_addr).text,
			     socket_text(address->ai_dst_addr).text);
}

/* The library itself acknowledges the event that the id holds. */
static bool may_block(const struct call *call, const struct rdma_cm_id *id)
{
	const struct ledger *ledger = ledger_of(id);

	if (!ledger)
		return false;
	uint32_t acknowledged =
		ledger->acknowledged + (id->event && ledger_for(id->event) == ledger);
	return ledger->taken > acknowledged &&
	       call_may_block(call, (struct debt){ SOURCE_CM, ledger->taken, acknowledged });
}

static int destroy(const char *name, struct rdma_cm_id *id, int (*real)(struct rdma_cm_id *))
{
	struct call call = object_begin_ending(name, id->verbs, id);
	bool blocks = may_block(&call, id);

	/* First, as the address is soon another id's. */
	close_ledger(ledger_of(id));
	int result = real(id);
	if (blocks)
		call_unblocked(&call);
	return object_ended(&call, result);
}

static THREAD_LOCAL bool destroys_endpoint;

static int destroy_endpoint(struct rdma_cm_id *id)
{
	destroys_endpoint = true;
	REAL(rdma_destroy_ep)(id);
	destroys_endpoint = false;
	return 0;
}

int hook_rdma_destroy_id(struct rdma_cm_id *id)
{
	return destroys_endpoint ? REAL(rdma_destroy_id)(id)
				 : destroy("rdma_destroy_id", id, REAL(rdma_destroy_id));
}

void hook_rdma_destroy_ep(struct rdma_cm_id *id)
{
	destroy("rdma_destroy_ep", id, destroy_endpoint);
}

int hook_rdma_migrate_id(struct rdma_cm_id *id, struct rdma_event_channel *channel)
{
	struct call call = begin("rdma_migrate_id", id);
	bool blocks = may_block(&call, id);
	int result = REAL(rdma_migrate_id)(id, channel);

	if (blocks)
		call_unblocked(&call);
	return call_returned(&call, result, NO_ARGUMENTS);
}

int hook_rdma_bind_addr(struct rdma_cm_id *id, struct sockaddr *address)
{
	struct call call = begin_on_any_id("rdma_bind_addr", id);
	int result = REAL(rdma_bind_addr)(id, address);

	if (result == 0)
		record_call(id, CM_CALL_BIND, NULL);
	return call_returned(&call, result, "addr=%s", socket_text(address).text);
}

int hook_rdma_listen(struct rdma_cm_id *id, int backlog)
{
	struct call call = begin_on_any_id("rdma_listen", id);
	int result = REAL(rdma_listen)(id, backlog);

	if (result == 0)
		record_call(id, CM_CALL_LISTEN, NULL);
	return call_returned(&call, result, "backlog=%d addr=%s", backlog,
			     socket_text(&id->route.addr.src_addr).text);
}

int hook_rdma_resolve_addr(struct rdma_cm_id *id, struct sockaddr *from, struct sockaddr *to,
			   int timeout)
{
	struct call call = begin_on_any_id("rdma_resolve_addr", id);

	record_call(id, CM_CALL_RESOLVE_ADDR, to);
	int result = AWAIT(&call, id, rdma_resolve_addr, from, to, timeout);
	return call_returned(&call, result, "src_addr=%s,dst_addr=%s,timeout_ms=%d",
			     socket_text(from).text, socket_text(to).text, timeout);
}

int hook_rdma_resolve_route(struct rdma_cm_id *id, int timeout)
{
	struct call call = begin_on_any_id("rdma_resolve_route", id);

	record_call(id, CM_CALL_RESOLVE_ROUTE, NULL);
	return call_returned(&call, AWAIT(&call, id, rdma_resolve_route, timeout), "timeout_ms=%d",
			     timeout);
}

static int offered(const struct call *call, int result, const struct rdma_conn_param *offer)
{
	if (!call_is_news(call, error_of(result)))
		return result;
	if (offer)
		call_record(call, error_of(result), 0,
			    "responder_resources=%u,initiator_depth=%u,retry_count=%u,"
			    "rnr_retry_count=%u,private_data_len=%u",
			    offer->responder_resources, offer->initiator_depth, offer->retry_count,
			    offer->rnr_retry_count, offer->private_data_len);
	else
		call_record(call, error_of(result), 0, "conn_param=NULL");
	return result;
}

int hook_rdma_connect(struct rdma_cm_id *id, struct rdma_conn_param *offer)
{
	struct call call = begin_on_any_id("rdma_connect", id);

	record_call(id, CM_CALL_CONNECT, NULL);
	return offered(&call, AWAIT(&call, id, rdma_connect, offer), offer);
}

int hook_rdma_accept(struct rdma_cm_id *id, struct rdma_conn_param *offer)
{
	struct call call = begin_on_any_id("rdma_accept", id);

	record_call(id, CM_CALL_ACCEPT, NULL);
	return offered(&call, AWAIT(&call, id, rdma_accept, offer), offer);
}

int hook_rdma_reject(struct rdma_cm_id *id, const void *data, uint8_t length)
{
	struct call call = begin("rdma_reject", id);

	record_call(id, CM_CALL_REJECT, NULL);
	return call_returned(&call, REAL(rdma_reject)(id, data, length), "private_data_len=%u",
			     length);
}

int hook_rdma_disconnect(struct rdma_cm_id *id)
{
	struct call call = begin("rdma_disconnect", id);

	record_call(id, CM_CALL_DISCONNECT, NULL);
	return call_returned(&call, REAL(rdma_disconnect)(id), NO_ARGUMENTS);
}

int hook_rdma_get_request(struct rdma_cm_id *listener, struct rdma_cm_id **id)
{
	struct call call = begin("rdma_get_request", listener);
	int result = REAL(rdma_get_request)(listener, id);

	if (result == 0)
		follow(*id, listener);
	return result && is_only_not_ready() ? result : call_returned(&call, result, NO_ARGUMENTS);
}
