/*
 * The rings that a program writes and reads itself. Nothing is added to a post or a poll: they are
 * read at the calls that follow trouble, before the program can clear them. All of it keeps errno.
 */
#pragma once

#include "mlx5/shared.h"
#include "verbs/connection.h"

/* The first does nothing if the CQ is known. One that cannot be read safely gets a note instead. */
void rings_add_cq(const struct context *context, uint64_t id, const struct cq_layout *layout);
void rings_end_cq(uint64_t id);

struct qp_rings {
	struct send_layout sends;
	struct receive_layout receives;
	const void *verbs_posts; /* as in struct shared_qp */
};

/* Once its state is recorded. The same goes for these as for a CQ's. */
void rings_add_qp(const struct context *context, const struct qp_identity *identity,
		  const struct connection *connection, const struct qp_rings *rings);

/* The rest take any QP. These two go around a move; `connection` is NULL if it was refused. */
void rings_qp_moving(const struct device *device, uint32_t qpn, uint32_t state);
void rings_qp_moved(const struct device *device, uint32_t qpn, const struct connection *connection);
/* Before it is destroyed. */
void rings_end_qp(const struct device *device, uint32_t qpn);
void rings_look_at_qp(const struct device *device, uint32_t qpn);

/* So that a failure is not dated after the release of its key, which it has led to. */
void rings_look_before_release(void);

/* The process is about to end. */
void rings_take_stock(void);
void rings_close(const struct context *context);
void rings_disown(void);
