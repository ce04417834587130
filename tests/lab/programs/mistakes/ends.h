/* One device, and QPs that each have a CQ and a registered buffer. They last until a case ends. */
#pragma once

#include "rig/rig.h"

enum { DEPTH = 31, QKEY = 0x2222, EMPTY_GID = 3, NO_PORT = 9 };
enum { VAIN_MS = 700 }; /* How long to wait for what will not come. */

/* Zeros give the usual. */
struct shape {
	enum ibv_qp_type type;
	size_t bytes;
	unsigned access;
	int cqe;
	bool channel, builders, own_srq;
	struct ibv_srq *srq;
};

#define END(...) make_end((struct shape){ __VA_ARGS__ })

/* A case that destroys one of these objects, or must leave it, sets it to NULL. */
struct end {
	struct ibv_comp_channel *channel;
	struct ibv_cq *cq;
	struct ibv_srq *srq;
	struct ibv_qp *qp;
	struct ibv_mr *mr;
	struct ibv_mw *mw;
	struct ibv_ah *ah;
	uint32_t qpn;
	struct ibv_qp_cap cap;
	struct ibv_qp_attr path; /* What bring_up() will set. */
	char *buffer;
	size_t bytes;
};

extern struct ibv_context *context;
extern struct ibv_device_attr device;
extern struct ibv_pd *pd; /* NULL once a case has left something in it. */

void open_device(void);
void close_device(void);
char *map_pages(size_t bytes);
struct ibv_srq *make_srq(void);
struct end *make_end(struct shape shape);
void drop_ends(void);

/* Goes through each state on the way. */
void bring_up(struct end *end, enum ibv_qp_state state);
void set_state(struct end *end, enum ibv_qp_state state);
/* Takes both to RTS, each as the other's peer. */
void join(struct end *a, struct end *b);

/* All are signalled. */
struct ibv_send_wr a_send(void);
struct ibv_send_wr a_write(struct target to);
struct ibv_send_wr a_read(struct target from);
struct ibv_send_wr unsignalled(struct ibv_send_wr request);
/* These use the first bytes of the end's buffer. */
struct ibv_sge first_bytes(const struct end *end, uint32_t bytes);
void post_request(struct end *end, struct ibv_send_wr request, uint32_t bytes);
void post_receive(struct end *end, uint32_t bytes);

/* The status of the next completion, or NOTHING. */
int reap_within(struct end *end, unsigned ms);
int reap(struct end *end);
/* For a completion that only the healthy twin gets. */
int reap_if_healthy(struct end *end);
/* Posts, and returns the status. */
int perform(struct end *end, struct ibv_send_wr request, uint32_t bytes);
