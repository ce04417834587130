/* Finds why a call was refused. Private to the model. Each check is true if it found the cause. */
#pragma once

#include "model/resource/device.h"
#include "model/validation/refused.h"

struct inquiry {
	struct origin *origin;
	struct process *process;
	struct refused *refused;
	const struct device *device; /* NULL if the recording does not describe it */
	struct limits limits;	     /* all 0 then */
	int32_t error;
};

/* Fills in the refusal's kind, and its cause if there is one. */
void checks_run(struct origin *origin, struct process *process, struct refused *refused);

/* Causes that the verdict knows by their address. */
extern const char CAUSE_STATE[], CAUSE_UNSUPPORTED[];

/* Gives the cause, and returns true. The text is a clause. */
bool because(const struct inquiry *inquiry, const char *cause, const char *advice,
	     const char *format, ...) PRINTF_LIKE(4, 5);

/* An argument, or else what was known. One that is missing is empty, or 0. */
struct span argument_text(const struct inquiry *inquiry, const char *name);
uint64_t argument(const struct inquiry *inquiry, const char *name);

static inline bool has_argument(const struct inquiry *inquiry, const char *name)
{
	return argument_text(inquiry, name).length;
}

static inline bool argument_is(const struct inquiry *inquiry, const char *name, const char *value)
{
	return span_is(argument_text(inquiry, name), value);
}

/* A sentence that begins with `start`, unless the list is empty. */
void arguments_describe(struct buf *out, const char *start, const char *list);

/* The cause, if the argument is above a limit of the device that is known. */
bool is_over(const struct inquiry *inquiry, const char *name, uint32_t limit,
	     const char *limit_name);
#define IS_OVER(inquiry, name, limit) is_over(inquiry, name, (inquiry)->limits.limit, #limit)

bool check_port_number(const struct inquiry *inquiry, const char *name);
/* Of the arguments from a struct ibv_ah_attr. */
bool check_path(const struct inquiry *inquiry);
bool check_pkey_index(const struct inquiry *inquiry, const struct port *port); /* takes NULL too */
bool check_port_query(const struct inquiry *inquiry);

bool check_create_qp(const struct inquiry *inquiry);
bool check_create_cq(const struct inquiry *inquiry);
bool check_resize_cq(const struct inquiry *inquiry);
bool check_create_srq(const struct inquiry *inquiry);
bool check_modify_srq(const struct inquiry *inquiry);
bool check_create_ah(const struct inquiry *inquiry);
bool check_alloc_pd(const struct inquiry *inquiry);
bool check_alloc_mw(const struct inquiry *inquiry);
bool check_create_channel(const struct inquiry *inquiry);
bool check_multicast(const struct inquiry *inquiry);

bool check_modify_qp(const struct inquiry *inquiry);
bool check_post(const struct inquiry *inquiry);

bool check_destroy(const struct inquiry *inquiry);
bool check_destroy_qp(const struct inquiry *inquiry);
bool check_dereg_mr(const struct inquiry *inquiry);

bool check_command(const struct inquiry *inquiry);
bool check_umem(const struct inquiry *inquiry);

bool check_cm_start(const struct inquiry *inquiry);
bool check_bind(const struct inquiry *inquiry);
bool check_resolve_address(const struct inquiry *inquiry);
bool check_resolve_route(const struct inquiry *inquiry);
bool check_connect(const struct inquiry *inquiry);
bool check_accept(const struct inquiry *inquiry);
bool check_cm_create(const struct inquiry *inquiry);
