#include "capture/kernel/clients.h"

#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

#include "base/address.h"
#include "base/scan.h"
#include "capture/host/host.h"

#define CONTROLLERS "/sys/class/nvme"
#define SWITCHES "/sys/kernel/sunrpc/xprt-switches"
#define RPC_CLIENTS "/sys/kernel/sunrpc/rpc-clients"

static const struct host_files this_host = { "" };

struct client {
	enum client_kind kind;
	uint64_t number;
	enum client_state state;
	struct address peer;
	char transport[64]; /* of an RPC client: its folder in SWITCHES */
	uint64_t round;	    /* in which it was last met */
};

struct look {
	struct clients *clients;
	struct capture *capture;
	uint64_t time;
	bool tells_all;
};

static void add_fact(const struct look *look, const struct client *client)
{
	capture_add_fact_at(
		look->capture, look->time, FACT_CLIENT,
		(union fact_value[]){ { .number = client->kind },
				      { .number = (int64_t)client->number },
				      { .number = client->state },
				      { .number = look->tells_all },
				      { *client->peer.text ? client->peer.text : "-" } });
}

static void meet(const struct look *look, struct client client)
{
	struct client *told = map_get(&look->clients->told, client.kind, client.number);

	if (!told || look->tells_all || told->state != client.state ||
	    strcmp(told->peer.text, client.peer.text) != 0)
		add_fact(look, &client);
	if (!told)
		map_put(&look->clients->told, client.kind, client.number,
			told = xmalloc(sizeof(*told)));
	*told = client;
	told->round = look->clients->round;
}

/* What follows `key`, up to a comma or the end of the line. */
static struct span value_of(const char *text, const char *key)
{
	const char *found = strstr(text, key), *value = found ? found + strlen(key) : "";

	return (struct span){ value, strcspn(value, ",\n") };
}

static uint32_t number_in(const char *text, const char *key)
{
	return (uint32_t)strtoul(value_of(text, key).text, NULL, 10);
}

static bool is_numbered(const char *name, const char *prefix, uint64_t *number)
{
	struct scan scan = scan_of(span_of(name));

	return scan_text(&scan, prefix) && scan_decimal(&scan, number) && scan_done(&scan);
}

static struct host_text attribute(const char *controller, const char *name)
{
	return host_read(this_host, CONTROLLERS "/%s/%s", controller, name);
}

static void meet_controller(const struct look *look, const char *name, uint64_t number)
{
	struct host_text transport = attribute(name, "transport");
	struct client client = { CLIENT_NVME, number, .state = CLIENT_NOT_RDMA };

	if (!strcmp(transport.text, "rdma")) {
		struct host_text state = attribute(name, "state"), to = attribute(name, "address");

		client.state = !strcmp(state.text, "live")	   ? CLIENT_UP
			       : !strcmp(state.text, "connecting") ? CLIENT_CONNECTING
								   : CLIENT_CLOSED;
		if (!strcmp(attribute(name, "cntrltype").text, "discovery") ||
		    strstr(attribute(name, "subsysnqn").text, "nvmexpress.discovery"))
			client.state = CLIENT_DISCOVERY;
		client.peer =
			address_of(value_of(to.text, "traddr="), number_in(to.text, "trsvcid="));
	}
	if (*transport.text)
		meet(look, client);
}

static void meet_controllers(const struct look *look)
{
	struct host_names names = host_list(this_host, CONTROLLERS);
	uint64_t number;

	for (size_t i = 0; i < names.count; i++)
		if (is_numbered(names.items[i], "nvme", &number))
			meet_controller(look, names.items[i], number);
	host_names_free(&names);
}

void clients_filter_out_local_disks(struct buf *filter)
{
	struct host_names names = host_list(this_host, CONTROLLERS);
	uint64_t number;

	for (size_t i = 0; i < names.count; i++)
		if (is_numbered(names.items[i], "nvme", &number) &&
		    !strcmp(attribute(names.items[i], "transport").text, "pcie"))
			buf_addf(filter, "%sctrl_id != %" PRIu64, filter->length ? " && " : "",
				 number);
	host_names_free(&names);
}

/* The port is given only while it is connected, and by newer kernels. */
static void read_transport(const char *group, const char *name, struct client *client)
{
	struct host_text state = host_read(this_host, SWITCHES "/%s/%s/xprt_state", group, name);
	struct host_text host = host_read(this_host, SWITCHES "/%s/%s/dstaddr", group, name);
	struct buf info = { 0 };

	host_read_all(this_host, &info, SWITCHES "/%s/%s/xprt_info", group, name);
	client->peer = address_of(span_of(host.text), number_in(buf_string(&info), "dst_port="));
	client->state = strstr(state.text, "CONNECTED")	   ? CLIENT_UP
			: strstr(state.text, "CONNECTING") ? CLIENT_CONNECTING
							   : CLIENT_CLOSED;
	snprintf(client->transport, sizeof(client->transport), "%.30s/%.30s", group, name);
	/* A server calls its client back through the client's own connection, and so has no port.
	 */
	if (strstr(info.data, "dst_port=0\n"))
		client->state = CLIENT_NOT_RDMA;
	buf_free(&info);
}

/* Of several transports, as with nconnect, one that is down speaks for all. */
static struct client *read_switch(const char *group)
{
	struct host_names names = host_list(this_host, SWITCHES "/%s", group);
	struct client client = { CLIENT_RPC, .state = CLIENT_NOT_RDMA };

	for (size_t i = 0; i < names.count && client.state != CLIENT_CONNECTING; i++)
		if (strstr(names.items[i], "-rdma"))
			read_transport(group, names.items[i], &client);
	host_names_free(&names);
	return memcpy(xmalloc(sizeof(client)), &client, sizeof(client));
}

static void meet_rpc_clients(const struct look *look)
{
	struct host_names names = host_list(this_host, RPC_CLIENTS);
	struct map switches = { 0 }; /* all mounts of one server share one */
	uint64_t number, group;

	for (size_t i = 0; i < names.count; i++) {
		struct host_text link =
			host_link_name(this_host, RPC_CLIENTS "/%s/switch", names.items[i]);

		if (!is_numbered(names.items[i], "clnt-", &number) ||
		    !is_numbered(link.text, "switch-", &group))
			continue;

		struct client *client = map_get(&switches, group, 0);

		if (!client)
			map_put(&switches, group, 0, client = read_switch(link.text));
		client->number = number;
		if (client->state != CLIENT_NOT_RDMA)
			meet(look, *client);
	}
	map_free(&switches, free);
	host_names_free(&names);
}

static void part_with_the_rest(const struct look *look)
{
	struct map kept = { 0 };
	struct client *client;

	map_for_each(client, &look->clients->told) {
		if (client->round == look->clients->round) {
			map_put(&kept, client->kind, client->number, client);
			continue;
		}
		client->state = CLIENT_GONE;
		add_fact(look, client);
		free(client);
	}
	map_free(&look->clients->told, NULL);
	look->clients->told = kept;
}

void clients_sample(struct clients *clients, struct capture *capture, uint64_t time, bool tells_all)
{
	const struct look look = { clients, capture, time, tells_all };

	clients->round++;
	if (!host_access(this_host, F_OK, "/sys/module/nvme_rdma"))
		meet_controllers(&look);
	if (!host_access(this_host, F_OK, "/sys/module/rpcrdma"))
		meet_rpc_clients(&look);
	part_with_the_rest(&look);
}

/* Each of its disks gives its reads and its writes. */
static uint64_t commands_in_flight(uint64_t controller)
{
	struct host_names disks = host_list(this_host, CONTROLLERS "/nvme%" PRIu64, controller);
	uint64_t count = 0;

	for (size_t i = 0; i < disks.count; i++) {
		if (strncmp(disks.items[i], "nvme", strlen("nvme")) != 0)
			continue;

		struct host_text text =
			host_read(this_host, CONTROLLERS "/nvme%" PRIu64 "/%s/inflight", controller,
				  disks.items[i]);
		char *writes;

		count += strtoull(text.text, &writes, 10);
		count += strtoull(writes, NULL, 10);
	}
	host_names_free(&disks);
	return count;
}

static uint64_t calls_pending(const char *transport)
{
	struct buf info = { 0 };

	host_read_all(this_host, &info, SWITCHES "/%s/xprt_info", transport);

	uint64_t count = number_in(buf_string(&info), "pending_q_len=");

	buf_free(&info);
	return count;
}

void clients_count_waiting(const struct clients *clients, struct capture *capture)
{
	const struct client *client;

	map_for_each(client, &clients->told) {
		if (client->state != CLIENT_UP)
			continue;

		uint64_t time = monotonic_now();
		uint64_t count = client->kind == CLIENT_NVME ? commands_in_flight(client->number)
							     : calls_pending(client->transport);

		if (count)
			capture_add_fact_at(
				capture, time, FACT_WAITING,
				(union fact_value[]){
					{ .number = client->kind },
					{ .number = (int64_t)client->number },
					{ .number = (int64_t)count },
					{ .number = (int64_t)(monotonic_now() - time) } });
	}
}

void clients_free(struct clients *clients)
{
	map_free(&clients->told, free);
}
