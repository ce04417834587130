/* What the test programs share. Each runs the case that its argument names. */
#pragma once

#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "standin.h"

#define CHECK(condition)       \
	((condition) ? (void)0 \
		     : (fprintf(stderr, "%s:%d: %s\n", __FILE__, __LINE__, #condition), abort()))
#define PAGE ((size_t)getpagesize())

enum { ALL_ACCESS = IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_REMOTE_WRITE | IBV_ACCESS_REMOTE_READ };

struct rig {
	struct ibv_context *context;
	struct ibv_pd *pd;
	struct ibv_cq *cq;
	struct ibv_qp *qp;
	char *memory;	   /* Four pages, */
	struct ibv_mr *mr; /* all registered. */
};

struct test_case {
	const char *name;
	void (*run)(struct rig *rig);
};

/* Tells the test a value that it cannot know. */
void say(const char *name, uintptr_t value);

char *map_pages(size_t count, int sharing);
struct ibv_mr *enrol(struct rig *rig, void *memory, size_t length);
struct ibv_qp *new_qp(struct rig *rig, struct ibv_cq *cq, struct ibv_srq *srq);
void connect_qp(struct ibv_qp *qp, uint32_t peer);
struct ibv_sge sge_in(const struct ibv_mr *mr, size_t offset);
void post_send(struct ibv_qp *qp, uint64_t wr_id, unsigned flags, struct ibv_sge sge);
void post_write(struct ibv_qp *qp, uint64_t wr_id, unsigned flags, struct ibv_sge from,
		const struct ibv_mr *to);
void post_receive(struct ibv_qp *qp, uint64_t wr_id, struct ibv_sge sge);
void await(struct ibv_cq *cq, int count);
/* Fails a request that was told never to complete, and polls for that. */
void fail(struct ibv_qp *qp, uint64_t wr_id, enum ibv_wc_status status);

#define CASE(name)          \
	{                   \
#name, name \
	}

/* Defined by each program; the last has no name. */
extern const struct test_case cases[];
