// Link with: -libverbs rig/rig.c
/*
 * Usage: team PATTERN NUMBER
 * One of three processes of a job in plain verbs, with a QP to each other. They find each other
 * through files in the current folder. In each round of a ring, each sends to the next and waits
 * for the one before. One that is not going to end by itself makes the file "settled.NUMBER".
 */
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "rig/rig.h"

enum { SIZE = 3, RECEIVES = 8, CULPRIT = 1, PAUSE_SECONDS = 3 };

struct card {
	uint32_t qpns[SIZE];
	struct target target;
};

static int self, next, previous;
static struct rig rig;
static struct ibv_mr *memory;
static struct link {
	struct ibv_qp *qp;
	struct target target;
	int inbox, unfinished;
	long long requests, bytes;
} links[SIZE];

static void name_file(char name[32], const char *kind, int number)
{
	snprintf(name, 32, "%s.%d", kind, number);
}

static void publish(const char *kind, const struct card *card)
{
	char name[32], draft[32];

	name_file(name, kind, self);
	name_file(draft, "draft", self);

	FILE *file = fopen(draft, "w");

	MUST(file && fwrite(card, sizeof(*card), 1, file) == 1 && !fclose(file));
	MUST(!rename(draft, name));
}

static struct card fetch(const char *kind, int number)
{
	struct card card;
	char name[32];
	FILE *file;

	name_file(name, kind, number);
	while (!(file = fopen(name, "r")))
		usleep(10000);
	MUST(fread(&card, sizeof(card), 1, file) == 1 && !fclose(file));
	return card;
}

static void meet(const char *kind)
{
	publish(kind, &(struct card){ 0 });
	for (int peer = 0; peer < SIZE; peer++)
		fetch(kind, peer);
}

static void post_receive(int peer)
{
	struct ibv_sge room = { (uintptr_t)memory->addr, PAGE, memory->lkey };
	struct ibv_recv_wr *bad,
		request = { .wr_id = (uint64_t)peer, .sg_list = &room, .num_sge = 1 };

	MUST(!ibv_post_recv(links[peer].qp, &request, &bad));
}

static void connect_all(void)
{
	struct card own = { .target = target_of(memory) };

	for (int peer = 0; peer < SIZE; peer++)
		if (peer != self)
			own.qpns[peer] = (links[peer].qp = rig_qp(&rig))->qp_num;
	publish("card", &own);
	for (int peer = 0; peer < SIZE; peer++) {
		if (peer == self)
			continue;

		struct card card = fetch("card", peer);

		links[peer].target = card.target;
		rig_connect(links[peer].qp, card.qpns[self]);
		for (int i = 0; i < RECEIVES; i++)
			post_receive(peer);
	}
	meet("ready");
}

static void clean_up(void)
{
	for (int peer = 0; peer < SIZE; peer++)
		MUST(peer == self || !ibv_destroy_qp(links[peer].qp));
	MUST(!ibv_dereg_mr(memory));
}

static void poll_once(void)
{
	struct ibv_wc done;

	if (!ibv_poll_cq(rig.cq, 1, &done)) {
		usleep(200);
	} else if (done.status) {
		clean_up();
		exit(1);
	} else if (done.opcode & IBV_WC_RECV) {
		links[done.wr_id].inbox++;
		post_receive((int)done.wr_id);
	} else {
		links[done.wr_id].unfinished--;
	}
}

static void post(int peer, enum ibv_wr_opcode opcode, uint32_t length, bool waits)
{
	struct link *link = &links[peer];
	struct ibv_sge bytes = { (uintptr_t)memory->addr, length, memory->lkey };
	struct ibv_send_wr *bad,
		request = { .wr_id = (uint64_t)peer,
			    .opcode = opcode,
			    .send_flags = waits ? IBV_SEND_SIGNALED : 0,
			    .sg_list = &bytes,
			    .num_sge = 1,
			    .wr.rdma = { link->target.address, link->target.rkey } };

	MUST(!ibv_post_send(link->qp, &request, &bad));
	link->requests++;
	link->bytes += length;
	for (link->unfinished += waits; link->unfinished;)
		poll_once();
}

static void send_to(int peer)
{
	post(peer, IBV_WR_SEND, 64, true);
}

static void receive_from(int peer)
{
	while (!links[peer].inbox)
		poll_once();
	links[peer].inbox--;
}

static void ring(int rounds)
{
	while (rounds--) {
		send_to(next);
		receive_from(previous);
	}
}

static void barrier(void)
{
	send_to(next);
	send_to(previous);
	receive_from(next);
	receive_from(previous);
}

static void settle(void)
{
	publish("settled", &(struct card){ 0 });
}

static void counts(void)
{
	for (uint32_t round = 1; round <= 50; round++) {
		post(next, IBV_WR_RDMA_WRITE, round * (uint32_t)(self + 1), false);
		post(previous, IBV_WR_RDMA_READ, PAGE - round, true);
		barrier();
	}
	for (int peer = 0; peer < SIZE; peer++)
		if (peer != self)
			printf("{\"kind\": \"traffic\", \"rank\": %d, \"peer_rank\": %d, \"qpn\": "
			       "\"0x%x\", \"requests\": %lld, \"bytes\": %lld}\n",
			       self, peer, links[peer].qp->qp_num, links[peer].requests,
			       links[peer].bytes);
}

static void all_pause(void)
{
	barrier();
	sleep(PAUSE_SECONDS);
	barrier();
}

static void one_computes(void)
{
	barrier();
	for (time_t end = time(NULL) + PAUSE_SECONDS + 1; self == CULPRIT && time(NULL) < end;)
		continue;
	barrier();
}

static void idle_server(void)
{
	if (self) {
		send_to(0);
		receive_from(0);
		settle();
		pause();
	}
	for (int client = 1; client < SIZE; client++) {
		receive_from(client);
		send_to(client);
	}
	settle();
	receive_from(1);
}

static void busy(void)
{
	settle();
	ring(1 << 30);
}

static void stuck(void)
{
	ring(5);
	settle();
	if (self == CULPRIT)
		pause();
	ring(5);
}

static void cycle(void)
{
	ring(5);
	settle();
	receive_from(previous);
}

static void late(void)
{
	for (int round = 0; round < 8; round++) {
		if (self == CULPRIT)
			usleep(400000);
		barrier();
	}
}

/* Process 0 times out on the culprit and leaves, and then process 2 times out on that one. */
static void crash(void)
{
	barrier();
	meet("calm");
	if (self == CULPRIT)
		raise(SIGSEGV);
	sleep(self ? 5 : 1);
	send_to(next);
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*run)(void);
	} patterns[] = {
		{ "counts", counts },
		{ "all_pause", all_pause },
		{ "one_computes", one_computes },
		{ "idle_server", idle_server },
		{ "busy", busy },
		{ "stuck", stuck },
		{ "cycle", cycle },
		{ "late", late },
		{ "crash", crash },
	};

	MUST(argc == 3);
	self = (int)strtol(argv[2], NULL, 10);
	next = (self + 1) % SIZE;
	previous = (self + SIZE - 1) % SIZE;
	rig = rig_open();
	memory = rig_region(&rig);
	connect_all();
	for (size_t i = 0; i < sizeof(patterns) / sizeof(patterns[0]); i++)
		if (!strcmp(argv[1], patterns[i].name))
			patterns[i].run();
	meet("done");
	clean_up();
	return 0;
}
