/* The connection manager. A client and a server share the process and the device's address. */
#include <arpa/inet.h>
#include <pthread.h>
#include <rdma/rdma_cma.h>
#include <string.h>

#include "cases.h"
#include "ends.h"

enum { PORT = 7471, PATIENCE_MS = 20000 };
enum { REJECT_NO_LISTENER = 8, REJECT_BY_PROGRAM = 28 };

static struct sockaddr_in own_address(void)
{
	struct sockaddr_in address = { .sin_family = AF_INET, .sin_port = htons(PORT) };

	memcpy(&address.sin_addr, path_to(context, 0).ah_attr.grh.dgid.raw + 12, 4);
	return address;
}

/* On the guest's own link, where nobody has it. */
static struct sockaddr_in absent_address(void)
{
	struct sockaddr_in address = own_address();

	address.sin_addr.s_addr = htonl(ntohl(address.sin_addr.s_addr) + 76);
	return address;
}

static struct rdma_cm_id *make_id(bool synchronous)
{
	struct rdma_event_channel *channel = NULL;
	struct rdma_cm_id *id;

	MUST(synchronous || (channel = rdma_create_event_channel()));
	MUST(!rdma_create_id(channel, &id, channel, RDMA_PS_TCP));
	return id;
}

static void drop_id(struct rdma_cm_id *id)
{
	struct rdma_event_channel *own = id->context;

	if (id->qp)
		rdma_destroy_qp(id);
	MUST(!rdma_destroy_id(id));
	if (own)
		rdma_destroy_event_channel(own);
}

static struct rdma_cm_event next_event(struct rdma_cm_id *id)
{
	struct rdma_cm_event *event, copy;

	MUST(!rdma_get_cm_event(id->channel, &event));
	copy = *event;
	MUST(!rdma_ack_cm_event(event));
	return copy;
}

static void give_qp(struct rdma_cm_id *id)
{
	struct ibv_qp_init_attr wanted = { .qp_type = IBV_QPT_RC, .cap = { 4, 4, 1, 1, 0 } };

	MUST(!rdma_create_qp(id, NULL, &wanted));
}

/* A thread, since a synchronous client blocks. It takes one request. */
static void *answer(void *listener)
{
	struct rdma_cm_id *id = next_event(listener).id;

	id->context = NULL; /* The channel stays the listener's. */
	if (healthy) {
		give_qp(id);
		MUST(!rdma_accept(id, NULL));
		MUST(next_event(id).event == RDMA_CM_EVENT_ESTABLISHED);
		MUST(!rdma_disconnect(id));
		MUST(next_event(id).event == RDMA_CM_EVENT_DISCONNECTED);
	} else {
		MUST(!rdma_reject(id, NULL, 0));
	}
	drop_id(id);
	return NULL;
}

static struct rdma_cm_id *make_client(struct sockaddr_in to, bool synchronous)
{
	struct rdma_cm_id *id = make_id(synchronous);

	MUST(!rdma_resolve_addr(id, NULL, (struct sockaddr *)&to, PATIENCE_MS));
	MUST(synchronous || next_event(id).event == RDMA_CM_EVENT_ADDR_RESOLVED);
	if (!making("cm-connect-early")) {
		MUST(!rdma_resolve_route(id, PATIENCE_MS));
		MUST(synchronous || next_event(id).event == RDMA_CM_EVENT_ROUTE_RESOLVED);
	}
	give_qp(id);
	return id;
}

/* Returns the errno, or the reason of a rejection. The server has always bound its port. */
static int connect_client(void)
{
	bool synchronous = is("no-listener-sync"), listens = healthy || is("cm-rejected");
	struct rdma_conn_param asked = { .retry_count = 7 };
	struct sockaddr_in to = own_address();
	struct rdma_cm_id *server = make_id(false), *client = make_client(to, synchronous);
	pthread_t thread = 0;
	int result;

	MUST(!rdma_bind_addr(server, (struct sockaddr *)&to));
	MUST(!listens ||
	     (!rdma_listen(server, 1) && !pthread_create(&thread, NULL, answer, server)));
	if (is("cm-read-depth")) {
		asked.initiator_depth = healthy ? (uint8_t)device.max_qp_init_rd_atom : 200;
		blame(__func__, 0, 0, "initiator_depth 200 %d", device.max_qp_init_rd_atom);
	} else if (is("cm-connect-early")) {
		blame(__func__, 0, 0, "rdma_resolve_route");
	} else {
		blame(__func__, client->qp->qp_num, 0, "%s %d %d", inet_ntoa(to.sin_addr), PORT,
		      listens ? REJECT_BY_PROGRAM : REJECT_NO_LISTENER);
	}
	result = error_unless(!rdma_connect(client, &asked));
	if (!result && !synchronous) {
		struct rdma_cm_event event = next_event(client);

		MUST(event.event == (healthy ? RDMA_CM_EVENT_ESTABLISHED : RDMA_CM_EVENT_REJECTED));
		result = event.status;
	}
	if (healthy) {
		MUST(next_event(client).event == RDMA_CM_EVENT_DISCONNECTED);
		rdma_disconnect(client);
	}
	MUST(!listens || !pthread_join(thread, NULL));
	drop_id(client);
	drop_id(server);
	return result;
}

static int resolve_address(void)
{
	struct sockaddr_in to = healthy ? own_address() : absent_address();
	struct rdma_cm_id *id = make_id(false);
	int error;

	if (making("cm-no-route")) /* Reserved for documentation, and the guest has no gateway. */
		to.sin_addr.s_addr = inet_addr("198.51.100.1");
	blame(__func__, 0, 0, "%s", inet_ntoa(to.sin_addr));
	error = error_unless(
		!rdma_resolve_addr(id, NULL, (struct sockaddr *)&to, healthy ? PATIENCE_MS : 300));
	if (!error)
		error = -next_event(id).status;
	drop_id(id);
	return error;
}

/* The twin of cm-address-in-use is refused too, and takes the next port. */
static int bind_address(void)
{
	struct sockaddr_in at = making("cm-no-device") ? absent_address() : own_address();
	struct rdma_cm_id *first = make_id(false), *id = make_id(false);
	int error;

	if (is("cm-address-in-use")) {
		MUST(!rdma_bind_addr(first, (struct sockaddr *)&at) && !rdma_listen(first, 1));
		blame(__func__, 0, 0, "%s %d", inet_ntoa(at.sin_addr), PORT);
	} else {
		blame(__func__, 0, 0, "%s", inet_ntoa(at.sin_addr));
	}
	error = error_unless(!rdma_bind_addr(id, (struct sockaddr *)&at));
	if (healthy && error) {
		at.sin_port = htons(PORT + 1);
		error = error_unless(!rdma_bind_addr(id, (struct sockaddr *)&at));
	}
	drop_id(id);
	drop_id(first);
	return error;
}

static void *acknowledge_later(void *event)
{
	sleep_ms(200);
	MUST(!rdma_ack_cm_event(event));
	return NULL;
}

static int destroy_with_cm_event(void)
{
	struct sockaddr_in to = own_address();
	struct rdma_cm_id *id = make_id(false);
	struct rdma_cm_event *event;
	pthread_t thread = 0;

	MUST(!rdma_resolve_addr(id, NULL, (struct sockaddr *)&to, PATIENCE_MS));
	MUST(!rdma_get_cm_event(id->channel, &event));
	MUST(!healthy || !pthread_create(&thread, NULL, acknowledge_later, event));
	blame("drop_id", 0, 0, "rdma_ack_cm_event");
	expect_hang();
	drop_id(id);
	return healthy ? pthread_join(thread, NULL) : 0;
}

const struct mistake cm_mistakes[] = {
	{ "no-listener", connect_client, REJECT_NO_LISTENER, "connect-failed", "rdma_connect" },
	{ "no-listener-sync", connect_client, ECONNREFUSED, "connect-failed", "rdma_connect" },
	{ "cm-rejected", connect_client, REJECT_BY_PROGRAM, "connect-failed", "rdma_connect" },
	{ "cm-read-depth", connect_client, EINVAL, REFUSED(rdma_connect) },
	{ "cm-connect-early", connect_client, EINVAL, REFUSED(rdma_connect) },
	{ "cm-no-route", resolve_address, ENETUNREACH, "connect-failed", "rdma_resolve_addr" },
	{ "cm-silent-neighbour", resolve_address, ETIMEDOUT, "connect-failed",
	  "rdma_resolve_addr" },
	{ "cm-address-in-use", bind_address, EADDRINUSE, REFUSED(rdma_bind_addr) },
	{ "cm-no-device", bind_address, EADDRNOTAVAIL, REFUSED(rdma_bind_addr) },
	{ "cm-unacked", destroy_with_cm_event, HANGS, "hang", "rdma_destroy_id" },
	{ 0 },
};
