/* Keys that a client keeps for too long, from a server in another process. */
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <unistd.h>

#include "cases.h"
#include "ends.h"

enum order { REMAP, REMAP_AND_REGISTER, LEAVE };

struct server {
	pid_t pid;
	int link;
	struct offer {
		uint32_t qpn;
		struct target target;
	} offer;
};

#define PUT(link, value) MUST(write(link, &(value), sizeof(value)) == sizeof(value))
#define GET(link, value) MUST(read(link, &(value), sizeof(value)) == sizeof(value))

/* What free and malloc do to a large buffer: the address stays, and the pages are new. */
static __attribute__((noinline)) void remap_buffer(struct end *end, bool register_again)
{
	MUST(!register_again || !ibv_dereg_mr(end->mr));
	MUST(!munmap(end->buffer, end->bytes));
	MUST(mmap(end->buffer, end->bytes, PROT_READ | PROT_WRITE,
		  MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1, 0) == end->buffer);
	memset(end->buffer, 'n', end->bytes);
	MUST(!register_again || (end->mr = ibv_reg_mr(pd, end->buffer, end->bytes, ALL_ACCESS)));
}

void serve(int link)
{
	struct end *end;

	open_device();
	end = END(0);
	GET(link, end->path.dest_qp_num);
	bring_up(end, IBV_QPS_RTS);
	for (;;) {
		struct offer offer = { end->qpn, target_of(end->mr) };
		enum order order;

		PUT(link, offer);
		GET(link, order);
		if (order == LEAVE)
			break;
		remap_buffer(end, order == REMAP_AND_REGISTER);
	}
	drop_ends();
	close_device();
}

static struct server start_server(struct end *client)
{
	struct server server;
	int link[2];

	MUST(!socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, link));
	MUST((server.pid = fork()) >= 0);
	if (!server.pid) {
		if (dup2(link[1], STDIN_FILENO) == STDIN_FILENO)
			execl("/proc/self/exe", "mistakes", "--serve", NULL);
		_exit(99);
	}
	close(link[1]);
	server.link = link[0];
	PUT(server.link, client->qpn);
	GET(server.link, server.offer);
	client->path.dest_qp_num = server.offer.qpn;
	bring_up(client, IBV_QPS_RTS);
	return server;
}

static void command(struct server *server, enum order order)
{
	PUT(server->link, order);
	if (order == LEAVE)
		MUST(!wait_status(server->pid) && !close(server->link));
	else
		GET(server->link, server->offer);
}

/* The client connects afresh to a restarted server, and keeps the key that it had cached. */
static int outlive_server(void)
{
	struct target cached = { 0 };
	int status = 0;

	for (int life = 0; life < 2; life++) {
		struct end *client = END(0);
		struct server server = start_server(client);

		MUST(!status);
		if (healthy || !life)
			cached = server.offer.target;
		blame("make_end", client->qpn, cached.rkey, "0x%x", cached.rkey);
		status = perform(client, a_write(cached), 512);
		command(&server, LEAVE);
		drop_ends();
	}
	return status;
}

/* The server posts nothing, and its key still names the old pages. */
static int read_old_pages(void)
{
	struct end *client = END(0);
	struct server server = start_server(client);

	MUST(!perform(client, a_read(server.offer.target), 512));
	command(&server, healthy ? REMAP_AND_REGISTER : REMAP);
	MUST(!perform(client, a_read(server.offer.target), 512));
	blame("remap_buffer", client->qpn, server.offer.target.rkey, "0x%x munmap",
	      server.offer.target.rkey);
	command(&server, LEAVE);
	return client->buffer[0] == 'n' ? 0 : WRONG_BYTES;
}

const struct mistake server_mistakes[] = {
	{ "peer-restarted", outlive_server, IBV_WC_REM_ACCESS_ERR, "stale-key", NULL },
	{ "peer-remapped", read_old_pages, WRONG_BYTES, "use-after-unmap", NULL },
	{ 0 },
};
