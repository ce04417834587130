// Link with: -libverbs -pthread
/*
 * Usage: verbs_mistakes MISTAKE [sender|target SOCKET]
 * Makes one mistake between two RC QPs, in one process or in two, and prints what it knows.
 */
#include <errno.h>
#include <infiniband/verbs.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

enum { SIZE = 1 << 20, MESSAGE = 4096, GID_INDEX = 1 };
enum { ALL_ACCESS = IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_REMOTE_WRITE | IBV_ACCESS_REMOTE_READ };

struct card {
	union ibv_gid gid;
	uint32_t qpn, rkey;
	uint64_t address;
};

struct end {
	int line;
	struct ibv_context *context;
	struct ibv_pd *pd;
	struct ibv_cq *cq;
	struct ibv_qp *qp;
	struct ibv_mr *mr;
	char *buffer;
	struct card peer;
};

static const char *mistake;

static bool is(const char *name)
{
	return !strcmp(mistake, name);
}

static void check(bool fine, const char *what)
{
	if (!fine) {
		perror(what);
		exit(3);
	}
}

static void tell(const char *kind, unsigned long long value)
{
	printf("{\"kind\": \"%s\", \"value\": %llu}\n", kind, value);
}

static void swap(const struct end *end, const void *mine, void *theirs, size_t size)
{
	check(write(end->line, mine, size) == (ssize_t)size, "write");
	check(recv(end->line, theirs, size, MSG_WAITALL) == (ssize_t)size, "recv");
}

static void meet(const struct end *end)
{
	char mine = 0, theirs;

	swap(end, &mine, &theirs, 1);
}

static char *map_at(void *place, size_t size, int protection)
{
	char *memory = mmap(place, size, protection,
			    MAP_PRIVATE | MAP_ANONYMOUS | (place ? MAP_FIXED : 0), -1, 0);

	check(memory != MAP_FAILED, "mmap");
	return memory;
}

__attribute__((noinline)) static struct ibv_mr *register_buffer(struct ibv_pd *pd, void *buffer,
								size_t size, unsigned access)
{
	struct ibv_mr *mr = ibv_reg_mr(pd, buffer, size, access);

	check(mr, "ibv_reg_mr");
	return mr;
}

__attribute__((noinline)) static void release_region(struct ibv_mr **mr)
{
	check(!*mr || !ibv_dereg_mr(*mr), "ibv_dereg_mr");
	*mr = NULL;
}

static void open_end(struct end *end)
{
	struct ibv_device **devices = ibv_get_device_list(NULL);

	check(devices && devices[0], "ibv_get_device_list");
	end->context = ibv_open_device(devices[0]);
	check(end->context, "ibv_open_device");
	ibv_free_device_list(devices);
	end->pd = ibv_alloc_pd(end->context);
	check(end->pd, "ibv_alloc_pd");
	end->cq = ibv_create_cq(end->context, 16, NULL, NULL, 0);
	check(end->cq, "ibv_create_cq");

	struct ibv_qp_init_attr wanted = {
		.send_cq = end->cq,
		.recv_cq = end->cq,
		.qp_type = IBV_QPT_RC,
		.cap = { .max_send_wr = 4, .max_recv_wr = 4, .max_send_sge = 1, .max_recv_sge = 1 }
	};

	end->qp = ibv_create_qp(end->pd, &wanted);
	check(end->qp, "ibv_create_qp");
}

static void connect_end(struct end *end)
{
	struct card own = { .qpn = end->qp->qp_num,
			    .rkey = end->mr->rkey,
			    .address = (uintptr_t)end->buffer };

	check(!ibv_query_gid(end->context, 1, GID_INDEX, &own.gid), "ibv_query_gid");
	swap(end, &own, &end->peer, sizeof(own));

	struct ibv_qp_attr to = {
		.qp_state = IBV_QPS_INIT,
		.port_num = 1,
		.qp_access_flags = ALL_ACCESS,
		.path_mtu = IBV_MTU_1024,
		.dest_qp_num = end->peer.qpn,
		.max_dest_rd_atomic = 1,
		.max_rd_atomic = 1,
		.min_rnr_timer = is("rnr-stall") || is("rnr-given-up") ? 0 : 12,
		.rnr_retry = is("rnr-exhausted") ? 2 : 7,
		.timeout = is("peer-gone") ? 12 : 18,
		.retry_cnt = 3,
		.ah_attr = { .port_num = 1,
			     .is_global = 1,
			     .grh = { .dgid = end->peer.gid,
				      .sgid_index = GID_INDEX,
				      .hop_limit = 1 } },
	};

	check(!ibv_modify_qp(end->qp, &to,
			     IBV_QP_STATE | IBV_QP_PKEY_INDEX | IBV_QP_PORT | IBV_QP_ACCESS_FLAGS),
	      "INIT");
	to.qp_state = IBV_QPS_RTR;
	check(!ibv_modify_qp(end->qp, &to,
			     IBV_QP_STATE | IBV_QP_AV | IBV_QP_PATH_MTU | IBV_QP_DEST_QPN |
				     IBV_QP_RQ_PSN | IBV_QP_MAX_DEST_RD_ATOMIC |
				     IBV_QP_MIN_RNR_TIMER),
	      "RTR");
	to.qp_state = IBV_QPS_RTS;
	check(!ibv_modify_qp(end->qp, &to,
			     IBV_QP_STATE | IBV_QP_TIMEOUT | IBV_QP_RETRY_CNT | IBV_QP_RNR_RETRY |
				     IBV_QP_SQ_PSN | IBV_QP_MAX_QP_RD_ATOMIC),
	      "RTS");
}

static void close_end(struct end *end)
{
	check(!end->qp || !ibv_destroy_qp(end->qp), "ibv_destroy_qp");
	release_region(&end->mr);
}

static void post_receive(const struct end *end)
{
	struct ibv_sge buffer = { (uintptr_t)end->buffer, MESSAGE, end->mr->lkey };
	struct ibv_recv_wr request = { .sg_list = &buffer, .num_sge = 1 }, *bad;

	check(!ibv_post_recv(end->qp, &request, &bad), "ibv_post_recv");
}

static void *be_target(void *context)
{
	struct end *end = context;

	open_end(end);
	end->buffer = map_at(NULL, SIZE, PROT_READ | PROT_WRITE);
	end->mr =
		register_buffer(is("wrong-pd") ? ibv_alloc_pd(end->context) : end->pd, end->buffer,
				SIZE, is("access-denied") ? IBV_ACCESS_LOCAL_WRITE : ALL_ACCESS);
	tell("rkey", end->mr->rkey);
	connect_end(end);
	if (is("stale-key"))
		release_region(&end->mr);
	else if (!is("wrong-pd") && strncmp(mistake, "rnr-", 4) != 0)
		post_receive(end);
	if (is("peer-gone")) {
		check(!ibv_destroy_qp(end->qp), "ibv_destroy_qp");
		end->qp = NULL;
	}
	meet(end);
	if (is("rnr-stall")) {
		meet(end);
		usleep(100000);
		post_receive(end);
	}
	meet(end);
	close_end(end);
	return NULL;
}

/* Changes the sender's memory under its region, wrongly or in a way that only looks so. */
static void change_memory(struct end *end)
{
	if (is("remap") || is("reregistered")) {
		check(!munmap(end->buffer, SIZE), "munmap");
		map_at(end->buffer, SIZE, PROT_READ | PROT_WRITE);
	} else if (is("free")) {
		free(end->buffer);
		return;
	} else if (is("other-pages")) {
		check(!munmap(end->buffer + SIZE / 2, SIZE / 2), "munmap");
	}
	if (is("reregistered")) {
		release_region(&end->mr);
		end->mr = register_buffer(end->pd, end->buffer, SIZE, ALL_ACCESS);
	}
}

/* All have one wr_id, as in many programs, and the second overruns the region. */
static void post_unsignalled(const struct end *end, struct ibv_send_wr request)
{
	struct ibv_send_wr *bad;

	request.send_flags = 0;
	check(!ibv_post_send(end->qp, &request, &bad), "ibv_post_send");
	request.wr.rdma.remote_addr += SIZE - MESSAGE + 100;
	check(!ibv_post_send(end->qp, &request, &bad), "ibv_post_send");
}

static void await_completion(const struct end *end)
{
	struct ibv_wc done;

	for (unsigned polls = 0; !ibv_poll_cq(end->cq, 1, &done); polls++) {
		if (is("rnr-given-up") && polls == 400)
			return;
		usleep(500);
	}
	tell("status", done.status);
}

static void be_sender(struct end *end)
{
	bool writes = is("none") || is("stale-key") || is("out-of-range") || is("access-denied") ||
		      is("wrong-pd") || is("batch");

	open_end(end);
	end->buffer = is("free") ? malloc(SIZE) : map_at(NULL, SIZE, PROT_READ | PROT_WRITE);
	end->mr = register_buffer(end->pd, end->buffer, SIZE, ALL_ACCESS);
	connect_end(end);

	struct ibv_sge buffer = { (uintptr_t)end->buffer, MESSAGE, 0 };
	struct ibv_send_wr request = { .sg_list = &buffer,
				       .num_sge = 1,
				       .opcode = writes ? IBV_WR_RDMA_WRITE : IBV_WR_SEND,
				       .send_flags = IBV_SEND_SIGNALED,
				       .wr.rdma = { end->peer.address +
							    (is("out-of-range")
								     ? SIZE - MESSAGE + 100
								     : 0),
						    end->peer.rkey } },
			   *bad;

	change_memory(end);
	buffer.lkey = end->mr->lkey;
	if (is("stale-lkey"))
		release_region(&end->mr);
	tell("lkey", buffer.lkey);
	tell("qpn", end->qp->qp_num);
	meet(end);
	if (is("batch"))
		post_unsignalled(end, request);
	check(!ibv_post_send(end->qp, &request, &bad), "ibv_post_send");
	if (is("rnr-stall"))
		meet(end);
	if (is("late-poll"))
		usleep(300000);
	await_completion(end);
	meet(end);
	close_end(end);
}

/* The mistakes that need no peer. */
static bool register_badly(void)
{
	struct end end = { 0 };

	if (!is("leak") && !is("memlock") && !is("read-only") && !is("unmapped"))
		return false;
	open_end(&end);

	char *buffer = map_at(NULL, 4 * SIZE, is("read-only") ? PROT_READ : PROT_READ | PROT_WRITE);

	for (size_t i = 0; is("leak") && i < 3; i++)
		tell("rkey",
		     register_buffer(end.pd, buffer + i * MESSAGE, MESSAGE, ALL_ACCESS)->rkey);
	if (is("memlock")) {
		check(!setrlimit(RLIMIT_MEMLOCK, &(struct rlimit){ 2 * SIZE, 2 * SIZE }),
		      "setrlimit");
		end.mr = register_buffer(end.pd, buffer + 3 * SIZE, SIZE, ALL_ACCESS);
	}
	if (is("unmapped"))
		check(!munmap(buffer + SIZE, SIZE), "munmap");
	if (!is("leak")) {
		check(!ibv_reg_mr(end.pd, buffer, 2 * SIZE, ALL_ACCESS),
		      "a registration that should have failed");
		tell("errno", (unsigned)errno);
	}
	/* Long enough for a tracer outside the process to read its limits. */
	usleep(is("memlock") ? 300000 : 0);
	close_end(&end);
	return true;
}

static int call_peer(const char *path, bool listens)
{
	struct sockaddr_un address = { .sun_family = AF_UNIX };
	int line = socket(AF_UNIX, SOCK_STREAM, 0);

	snprintf(address.sun_path, sizeof(address.sun_path), "%s", path);
	if (listens) {
		check(!bind(line, (struct sockaddr *)&address, sizeof(address)) && !listen(line, 1),
		      path);
		return accept(line, NULL, NULL);
	}
	for (int tries = 0; connect(line, (struct sockaddr *)&address, sizeof(address)); tries++) {
		check(tries < 600, path);
		usleep(50000);
	}
	return line;
}

int main(int argc, char **argv)
{
	struct end sender = { 0 }, target = { 0 };
	pthread_t thread;
	int lines[2];

	if (argc != 2 && argc != 4)
		return 2;
	mistake = argv[1];
	alarm(120);
	if (register_badly())
		return 0;
	if (argc == 4) {
		sender.line = target.line = call_peer(argv[3], !strcmp(argv[2], "target"));
		if (!strcmp(argv[2], "target"))
			be_target(&target);
		else
			be_sender(&sender);
		return 0;
	}
	check(!socketpair(AF_UNIX, SOCK_STREAM, 0, lines), "socketpair");
	sender.line = lines[0];
	target.line = lines[1];
	check(!pthread_create(&thread, NULL, be_target, &target), "pthread_create");
	be_sender(&sender);
	return pthread_join(thread, NULL);
}
