/* The objects that firmware commands name by number, and the program by a pointer. */
#pragma once

#include "mlx5/shared.h"
#include "verbs/connection.h"

enum direct_kind { DIRECT_PD, DIRECT_UMEM, DIRECT_KEY, DIRECT_CQ, DIRECT_SRQ, DIRECT_QP };

struct umem {
	uint64_t address, size; /* For a dma-buf, the address is an offset. */
	enum memory_kind memory;
};

struct direct_facts {
	enum direct_kind kind;
	uint32_t number;
	struct domain domain; /* Of a PD or an SRQ. */
	union {
		struct umem umem;
		struct receive_layout receives;
		struct {
			struct qp_identity identity;
			struct connection connection; /* Changed under the tables' lock. */
		} qp;
	};
};

struct direct_object {
	struct pooled pooled;
	struct entry by_handle, by_number;
	const struct context *_Atomic context; /* NULL while the record is free. */
	struct ibv_context *verbs;
	struct direct_facts facts;
};

extern struct pool direct_pool;

/* It does nothing unless the context is followed. */
void direct_add(struct ibv_context *verbs, const void *handle, const struct direct_facts *facts);
void direct_remove(struct direct_object *object);

/* These give NULL for one that the tracer has not met. */
struct direct_object *direct_object_of(const void *handle);
struct direct_object *direct_numbered(const struct device *device, enum direct_kind kind,
				      uint32_t number);

/* The id in its events; 0 for NULL. */
static inline uint64_t direct_id(const struct direct_object *object)
{
	return object ? load_relaxed(&object->by_handle.key) : 0;
}

/* The ring of a CQ or SRQ that libibverbs made is going away. */
void direct_withdraw(const void *handle);

void direct_objects_close(const struct context *context);
