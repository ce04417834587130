/* Devices, and the contexts opened on them. */
#pragma once

#include "verbs/real.h"
#include "verbs/table.h"

enum { MAX_PORTS = 8 };

/* Keys and QP numbers belong to the device, whichever context made them. */
struct device {
	struct device *next;
	uint32_t number;
	char name[IBV_SYSFS_NAME_MAX];
	char folder[IBV_SYSFS_PATH_MAX];
	atomic_bool is_surveyed;
	_Atomic uint32_t regions;
	_Atomic uint64_t null_key; /* As device_key() gives it: the lkey that covers all memory. */
	struct {
		atomic_bool read;
		_Atomic uint64_t total;
	} rnr[MAX_PORTS + 1];
};

struct context {
	struct pooled pooled;
	struct entry entry;
	struct device *device;
	/* The provider's functions, as they were before they were patched. */
	struct ibv_context_ops ops;
	struct verbs_context extended;
};

/* Puts traced_MEMBER in place of a provider's function, if it has one, and keeps that. */
#define PATCH(live, kept, member)                                          \
	do {                                                               \
		if ((live)->member && (live)->member != traced_##member) { \
			(kept).member = (live)->member;                    \
			(live)->member = traced_##member;                  \
		}                                                          \
	} while (0)

/* This structure grows at its start, so an older library's lacks the first members. */
#define PATCH_EXTENDED(verbs, context, member)                                    \
	do {                                                                      \
		if (verbs_get_ctx_op(verbs, member))                              \
			PATCH(verbs_get_ctx(verbs), (context)->extended, member); \
	} while (0)

/* Patches a context that was just opened, or records the refusal. `wanted` may be NULL. */
struct ibv_context *context_opened(const char *call_name, const struct ibv_device *wanted,
				   struct ibv_context *verbs);
struct context *context_of(const struct ibv_context *verbs);

struct device *first_device(void);

/* A key or a QP number, made unique in the process. */
static inline uint64_t device_key(const struct device *device, uint32_t number)
{
	return (uint64_t)device->number << 32 | number;
}

static inline bool is_null_key(const struct device *device, uint32_t lkey)
{
	return load_relaxed(&device->null_key) == device_key(device, lkey);
}

/* These two read files, so no lock may be held. */
void rnr_start_counting(struct device *device, uint8_t port);
/* How much the port's RNR counters rose since they were last read, or -1 if it has none. */
int64_t rnr_rise(struct device *device, uint8_t port);
