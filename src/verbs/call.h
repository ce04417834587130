/* Records a call that fails, and a later one that reaches the same aim. All of it keeps errno. */
#pragma once

#include "verbs/real.h"

struct call {
	const char *name;
	const char *device;
	const void *object; /* That it acts on, or NULL. */
	uint32_t qpn;
	/* A retry has both the same. By default they are the name and the object. */
	const char *aim;
	uint64_t subject;
	uint64_t began; /* Only for a call that ends an object. */
	uint64_t refusals_before;
};

/* `verbs` may be NULL, as may the object. */
struct call call_begin(const char *name, const struct ibv_context *verbs, const void *object);
/* One of the ways to make a `kind` of object, each of which is a retry of the others. */
struct call call_begin_making(const char *name, const struct ibv_context *verbs, const char *kind);
struct call call_begin_on_qp(const char *name, const struct ibv_qp *qp);

/* The libraries return an errno, its negative, or -1. */
static inline int error_of(int result)
{
	return result == -1 ? (errno > 0 ? errno : EIO) : result < 0 ? -result : result;
}

static inline int error_unless(const void *made)
{
	return made ? 0 : error_of(-1);
}

/* A wait that was interrupted, or a descriptor that does not block, is no refusal. */
static inline bool is_only_not_ready(void)
{
	return errno == EAGAIN || errno == EINTR;
}

void call_succeeded(const struct call *call);
/* Takes any outcome. True if it is a refusal within its ration, for call_record() to write. */
bool call_is_news(const struct call *call, int error);

/* The text is the arguments, as "name=value,...", and then after a blank what else is known. */
void call_record(const struct call *call, int error, uint64_t skipped, const char *format, ...)
	PRINTF_LIKE(4, 5);

/* Both steps in one, for arguments that are safe to read whatever the outcome. */
int call_returned(const struct call *call, int result, const char *format, ...) PRINTF_LIKE(3, 4);
void *call_made(const struct call *call, void *made, const char *format, ...) PRINTF_LIKE(3, 4);
#define NO_ARGUMENTS "-"

/* An event has told of a failure, so the calls that are under way only repeat it. */
void calls_explained(void);
bool call_is_explained(const struct call *call, int error);

/* While this is set, the thread's calls are the tracer's own. */
extern THREAD_LOCAL bool calls_are_ours;
