#include "verbs/call.h"

#include <stdarg.h>

#include "verbs/events.h"
#include "verbs/unwinding.h"

enum { AIMS = 256, RATIONS = 64, BURST = 256, ANY_ERROR = -1 };
#define INTERVAL (250 * NS_PER_MS)

THREAD_LOCAL bool calls_are_ours;

/* One library calls the other, and then often fails only because that did. */
static THREAD_LOCAL struct {
	uint64_t count, skipped;
	int error;
} last_refusal;

/* Of the refusals that await a retry. */
static _Atomic uint32_t aims[AIMS], aims_added;

static struct {
	struct ration ration;
	uint64_t skipped;
} rations[RATIONS];

struct call call_begin(const char *name, const struct ibv_context *verbs, const void *object)
{
	return (struct call){ .name = name,
			      .device = verbs ? verbs->device->name : "-",
			      .object = object,
			      .aim = name,
			      .subject = (uintptr_t)object,
			      .refusals_before = last_refusal.count };
}

struct call call_begin_making(const char *name, const struct ibv_context *verbs, const char *kind)
{
	struct call call = call_begin(name, verbs, NULL);

	call.aim = kind;
	return call;
}

struct call call_begin_on_qp(const char *name, const struct ibv_qp *qp)
{
	struct call call = call_begin(name, qp->context, NULL);

	call.subject = call.qpn = qp->qp_num;
	return call;
}

/* Never 0. */
static uint32_t hash_of(const char *text, uint64_t number)
{
	const uint64_t odd = UINT64_C(0x9e3779b97f4a7c15);

	for (number *= odd; *text; text++)
		number = (number ^ number >> 32 ^ (uint8_t)*text) * odd;
	return (uint32_t)(number >> 32) | 1;
}

static _Atomic uint32_t *place_of(uint32_t aim)
{
	for (uint64_t i = min_u64(load_relaxed(&aims_added), AIMS); i--;)
		if (load_relaxed(&aims[i]) == aim)
			return &aims[i];
	return NULL;
}

static void await_retry(uint32_t aim)
{
	if (place_of(aim))
		return;
	_Atomic uint32_t *place = place_of(0);
	store_relaxed(place ? place : &aims[aims_added++ % AIMS], aim);
}

void call_succeeded(const struct call *call)
{
	if (likely(!load_relaxed(&aims_added)) || calls_are_ours)
		return;
	uint32_t aim = hash_of(call->aim, call->subject);
	_Atomic uint32_t *place = place_of(aim);

	if (place && atomic_compare_exchange_strong(place, &aim, 0))
		EMIT(verbs_retried, .aim = aim);
}

bool call_is_news(const struct call *call, int error)
{
	KEEP_ERRNO;

	if (!error)
		call_succeeded(call);
	/* Another library's constructor may run before ours. */
	if (!error || calls_are_ours || !rdmatrace_start())
		return false;
	size_t place = hash_of(call->name, (uint32_t)error) / 2 % RATIONS;
	tables_lock();
	bool is_news = ration_allows(&rations[place].ration, BURST, INTERVAL, rdmatrace_clock());
	last_refusal.skipped = is_news ? rations[place].skipped : 0;
	rations[place].skipped = is_news ? 0 : rations[place].skipped + 1;
	tables_unlock();
	return is_news;
}

void calls_explained(void)
{
	last_refusal.count++;
	last_refusal.error = ANY_ERROR;
}

bool call_is_explained(const struct call *call, int error)
{
	return last_refusal.count != call->refusals_before &&
	       (last_refusal.error == error || last_refusal.error == ANY_ERROR);
}

PRINTF_LIKE(4, 0)
static void record(const struct call *call, int error, uint64_t skipped, const char *format,
		   va_list arguments)
{
	KEEP_ERRNO;
	uint32_t aim = hash_of(call->aim, call->subject);
	bool is_echo = call_is_explained(call, error);
	char text[768];

	vsnprintf(text, sizeof(text), format, arguments);
	char *known = strchr(text, ' ');
	if (known)
		*known++ = '\0';
	EMIT(verbs_refused, .dev = call->device, .call = call->name, .error = error,
	     .object = (uintptr_t)call->object, .qpn = call->qpn, .arguments = *text ? text : "-",
	     .known = known ? known : "-", .aim = aim, .echo = is_echo,
	     .skipped = skipped + last_refusal.skipped, .stack = stack_in_any_context());
	await_retry(aim);
	last_refusal.count++;
	last_refusal.skipped = 0;
	last_refusal.error = error;
}

void call_record(const struct call *call, int error, uint64_t skipped, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	record(call, error, skipped, format, arguments);
	va_end(arguments);
}

int call_returned(const struct call *call, int result, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	if (call_is_news(call, error_of(result)))
		record(call, error_of(result), 0, format, arguments);
	va_end(arguments);
	return result;
}

void *call_made(const struct call *call, void *made, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	if (call_is_news(call, error_unless(made)))
		record(call, error_unless(made), 0, format, arguments);
	va_end(arguments);
	return made;
}
