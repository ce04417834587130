/* What a line of a log says, whichever program printed it. */
#pragma once

#include "base/util.h"

enum log_field {
	/* Texts, interned or static. */
	LOG_HOST,
	LOG_DEVICE,
	LOG_CLIENT, /* of the kernel's, such as "nvme1" */
	LOG_WORK,   /* with its article, as a sentence starts */
	LOG_CALL,   /* that was refused */
	LOG_PEER,   /* its IP address or name, which need not be its RDMA port's */
	LOG_PEER_GID,
	LOG_OWN_GID,
	LOG_ADDRESS, /* by which its peers know this host */
	LOG_WORDS,   /* the rest of the line; only for drivers */

	LOG_PID,
	LOG_FIRST_NUMBER = LOG_PID,
	LOG_RANK,
	LOG_STATUS,
	LOG_SYNDROME, /* mlx5's; only for drivers */
	LOG_VENDOR_CODE,
	LOG_QPN,
	LOG_INDEX, /* of the request in its queue */
	LOG_LKEY,
	LOG_RKEY,
	LOG_BUFFER,
	LOG_REMOTE_BUFFER,
	LOG_LENGTH,
	LOG_PEER_QPN,
	LOG_PEER_LID,
	LOG_COMPLETED, /* how many requests had, before this one */
	LOG_ERRNO,
	LOG_FROM_STATE,
	LOG_TO_STATE,
	LOG_GID_INDEX,
	LOG_MEMLOCK_KIB,
	LOG_ASYNC_TYPE,
	LOG_FIELDS
};

enum log_kind { LOG_COMPLETION, LOG_REFUSAL, LOG_ASYNC, LOG_OUTAGE };

/* One failure is often told in several lines, each of which plays another part. */
enum log_part {
	PART_STATUS = 1 << 0, /* the program's own account */
	PART_DUMP = 1 << 1,   /* the raw completion, from the layer below */
	PART_REQUEST = 1 << 2,
	PART_ECHO = 1 << 3,   /* a framework repeats the account */
	PART_SEQUEL = 1 << 4, /* it means nothing by itself */
};

struct log_fact {
	enum log_kind kind;
	unsigned parts;
	const char *program; /* static */
	uint64_t tag;	     /* what its launcher put in front; 0 for nothing */
	bool is_kernels;
	bool is_on_mlx5; /* whatever the device is called */
	bool went_on;	 /* the library says that it did not abort */
	uint32_t has;	 /* a bit for each field */
	uint64_t of[LOG_FIELDS];
};

static inline bool log_has(const struct log_fact *fact, enum log_field field)
{
	return fact->has >> field & 1;
}

static inline void log_set(struct log_fact *fact, enum log_field field, uint64_t value)
{
	fact->has |= UINT32_C(1) << field;
	fact->of[field] = value;
}

static inline void log_unset(struct log_fact *fact, enum log_field field)
{
	fact->has &= ~(UINT32_C(1) << field);
	fact->of[field] = 0;
}

/* NULL if it is not known. */
static inline const char *log_text(const struct log_fact *fact, enum log_field field)
{
	return (const char *)(uintptr_t)fact->of[field];
}

/* Leaves the field alone if `text` is NULL. */
static inline void log_set_text(struct log_fact *fact, enum log_field field, const char *text)
{
	if (text)
		log_set(fact, field, (uintptr_t)text);
}

static inline uint32_t log_u32(const struct log_fact *fact, enum log_field field)
{
	return (uint32_t)fact->of[field];
}

/* Adds the fields that only `more` has. */
static inline void log_fill_in(struct log_fact *fact, const struct log_fact *more)
{
	for (enum log_field field = 0; field < LOG_FIELDS; field++)
		if (log_has(more, field) && !log_has(fact, field))
			log_set(fact, field, more->of[field]);
}
