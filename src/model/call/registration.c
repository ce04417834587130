#include "model/call/registration.h"

#include <errno.h>
#include <inttypes.h>

#include "base/units.h"
#include "model/core/deed.h"
#include "model/core/origin.h"

enum { MAX_WAITING = 256, SMALL_PAGE = 4 << 10, LARGE_PAGE = 64 << 10 };

static const uint64_t RETRY_WITHIN = 5 * NS_PER_S;

struct refusal {
	struct refusal_fact fact;
	uint64_t time;
	bool may_be_gpu_trial;
	struct evidence evidence;
	struct link in_model;
};

struct cause {
	const char *name;
	const char *advice; /* NULL for the rule's own */
};

static void refusal_init(struct origin *origin)
{
	list_init(&refusal_in(origin)->waiting);
}

static bool lacks_local_write(const struct refusal_fact *fact)
{
	return fact->access & (ACCESS_REMOTE_WRITE | ACCESS_REMOTE_ATOMIC) &&
	       !(fact->access & ACCESS_LOCAL_WRITE);
}

/* Libraries find out what a device supports by asking for something that cannot work. */
static bool is_probe(const struct refusal_fact *fact)
{
	bool unsupported = fact->error == EOPNOTSUPP || fact->error == EPROTONOSUPPORT ||
			   fact->error == ENOSYS;

	/* Linux 6.1 has no better word for a device without on-demand paging. */
	if (fact->memory == MEMORY_ON_DEMAND && fact->error == EINVAL)
		return !lacks_local_write(fact);
	if (fact->memory == MEMORY_DMA_BUF)
		return unsupported || fact->error == EBADF || !fact->length;
	return !fact->length ||
	       (fact->memory == MEMORY_ON_DEMAND && (unsupported || !fact->address)) || unsupported;
}

static bool explain_limit(const struct origin *origin, const struct refusal_fact *fact,
			  struct buf *out, struct cause *cause)
{
	static const char memlock_advice[] =
		"Raise the limit: `ulimit -l unlimited`, a memlock line in "
		"/etc/security/limits.conf, or LimitMEMLOCK=infinity for a service or a job's "
		"daemon. If the pinned bytes only grow, look for regions that are never "
		"deregistered.";
	uint64_t page_size = origin_page_size(origin) ? origin_page_size(origin) : LEAST_PAGE_SIZE;
	uint64_t needed = pages_spanned(fact->address, fact->length, page_size) * page_size;
	bool short_of_memory =
		fact->error == ENOMEM || fact->error == EPERM || fact->error == EAGAIN;

	if (short_of_memory && fact->has_memlock && fact->memory == MEMORY_HOST &&
	    fact->pinned + needed > fact->memlock) {
		buf_addf(out,
			 "it would pass the memlock limit of %s (%" PRIu64
			 " bytes), with %s (%" PRIu64 " bytes) already pinned",
			 show_bytes(fact->memlock).text, fact->memlock,
			 show_bytes(fact->pinned).text, fact->pinned);
		*cause = (struct cause){ "memlock", memlock_advice };
	} else if (fact->max_regions &&
		   fact->regions >= fact->max_regions - fact->max_regions / 20) {
		buf_addf(out,
			 "the process has %" PRIu64 " regions, and the device's max_mr is %" PRIu64,
			 fact->regions, fact->max_regions);
		*cause = (struct cause){
			"max_mr",
			"Deregister regions that are done with, or register fewer and larger ones."
		};
	} else if (short_of_memory && fact->max_mappings &&
		   fact->mappings + 2 >= fact->max_mappings) {
		buf_addf(out,
			 "the process has %" PRIu64 " mappings, and vm.max_map_count is %" PRIu64,
			 fact->mappings, fact->max_mappings);
		*cause =
			(struct cause){ "max_map_count",
					"With fork support on, each region splits a mapping. Raise "
					"vm.max_map_count, or register fewer and larger regions." };
	} else if (short_of_memory && fact->pinning_failed) {
		buf_adds(out, "the kernel would not pin its pages, which the memlock limit is the "
			      "usual cause of");
		if (fact->has_memlock)
			buf_addf(out, " (it is %s)", show_bytes(fact->memlock).text);
		*cause = (struct cause){ "memlock, perhaps", memlock_advice };
	}
	return cause->name;
}

static struct cause explain(const struct origin *origin, const struct refusal_fact *fact,
			    struct buf *out)
{
	struct cause cause = { 0 };

	if (fact->error == EINVAL && lacks_local_write(fact)) {
		buf_adds(out, "remote write and atomic access need IBV_ACCESS_LOCAL_WRITE as well");
		return (struct cause){ "flags", "Add IBV_ACCESS_LOCAL_WRITE." };
	}
	if (fact->error != EFAULT && explain_limit(origin, fact, out, &cause))
		return cause;
	if (fact->memory == MEMORY_DEVICE) {
		buf_adds(out, "it is device memory, which the NIC's driver could not pin");
		return (struct cause){
			"device", "GPU memory needs a peer-memory module such as nvidia-peermem, "
				  "or ibv_reg_dmabuf_mr. 'rdmatrace doctor' shows what is loaded."
		};
	}
	if (fact->range == RANGE_UNMAPPED) {
		buf_adds(out, "part of the range is unmapped");
		return (struct cause){
			"unmapped",
			"Check the address and the length, and that the buffer has not been freed."
		};
	}
	if (fact->range == RANGE_READ_ONLY) {
		buf_adds(out,
			 "part of the range is read-only, and the access flags ask for writing");
		return (struct cause){ "read-only",
				       "Map the buffer writable, or drop the write flags." };
	}
	buf_adds(out, fact->error == EFAULT ? "the kernel could not pin the range, which may be "
					      "unmapped, read-only or a file's"
					    : "the trace shows no limit that it passed");
	return (struct cause){ "other", NULL };
}

static void forget(struct refusal_state *model, struct refusal *refusal)
{
	list_remove(&refusal->in_model);
	model->count--;
	evidence_free(&refusal->evidence);
	free(refusal);
}

enum sequel { SEQUEL_NONE, SEQUEL_WENT_ON, SEQUEL_RETRIED };

static void judge(struct origin *origin, struct refusal *refusal, enum sequel sequel)
{
	const struct refusal_fact *fact = &refusal->fact;
	struct object object = { .has = HAS_ADDR | HAS_LEN,
				 .addr = fact->address,
				 .len = fact->length,
				 .device = fact->device,
				 .call = fact->call,
				 .made_at = fact->stack };
	struct buf text = { 0 };
	bool probe = is_probe(fact), retried = sequel == SEQUEL_RETRIED;
	bool trial = refusal->may_be_gpu_trial && !retried &&
		     (sequel || call_stack_passes_through(fact->stack, "libfabric."));

	object_set_owner(origin, &object, fact->process);
	deed_done(origin, &object, DEED_REFUSAL, (uint32_t)fact->error);
	buf_addf(&text, "Registering %s at 0x%" PRIx64, show_bytes(fact->length).text,
		 fact->address);
	call_stack_add_place(&text, fact->stack);
	buf_addf(&text, " failed with %s: ", show_errno(fact->error).text);

	struct cause cause = { "probe", "Nothing, unless the program needs what it asked about." };

	if (probe)
		buf_adds(&text, "the program seems to be asking what the device supports");
	else
		cause = explain(origin, fact, &text);
	if (trial)
		buf_adds(&text, ". The program seems to be trying whether the NIC reaches the GPU");
	claim(origin,
	      &(struct claim){ .rule = RULE_REGISTRATION_FAILED,
			       .level = probe || trial || retried ? LEVEL_NOTE : 0,
			       .cause = cause.name,
			       .time = refusal->time,
			       .blame = call_stack_id(fact->stack) + (uint32_t)fact->error,
			       .is_job_wide = fact->stack,
			       .advice = cause.advice,
			       .object = &object,
			       .evidence = &refusal->evidence },
	      "%s.%s%s", buf_string(&text), fact->holders && !probe ? fact->holders : "",
	      retried ? " The program tried again, with success." : "");
	buf_free(&text);
	forget(refusal_in(origin), refusal);
}

/* On those that have waited long enough, or with `all` on each. */
static void judge_waiting(struct origin *origin, bool all)
{
	list_for_each(link, &refusal_in(origin)->waiting) {
		struct refusal *refusal = container_of(link, struct refusal, in_model);

		if (!all && refusal_in(origin)->count < MAX_WAITING &&
		    elapsed(refusal->time, origin->now) < RETRY_WITHIN)
			break;
		judge(origin, refusal, SEQUEL_NONE);
	}
}

/* At start-up on EFA, libfabric registers two pages of a GPU only to see whether that works. */
static bool may_be_gpu_trial(const struct origin *origin, const struct refusal_fact *fact)
{
	const struct process *process = process_find(origin, fact->process);

	return (fact->memory == MEMORY_DEVICE || fact->memory == MEMORY_DMA_BUF) &&
	       (fact->length == 2 * SMALL_PAGE || fact->length == 2 * LARGE_PAGE) &&
	       !(process && process->live_qps);
}

void refusal_add(struct origin *origin, const struct event *event, const struct refusal_fact *fact)
{
	struct refusal *refusal = xcalloc(1, sizeof(*refusal));

	judge_waiting(origin, false);
	refusal->fact = *fact;
	refusal->time = origin->now;
	refusal->may_be_gpu_trial = may_be_gpu_trial(origin, fact);
	evidence_add(&refusal->evidence, event, "the registration fails");
	list_append(&refusal_in(origin)->waiting, &refusal->in_model);
	refusal_in(origin)->count++;
}

/* A dma-buf's address is only an offset. Its iova names the memory, where it has one. */
static bool is_retry(const struct refusal_fact *failure, const struct refusal_fact *success)
{
	if (failure->memory == MEMORY_DMA_BUF)
		return failure->iova ? failure->iova == success->iova
				     : failure->length == success->length;
	return failure->address ==
	       (success->memory == MEMORY_DMA_BUF ? success->iova : success->address);
}

static void go_on(struct origin *origin, int32_t process, const struct refusal_fact *success)
{
	list_for_each(link, &refusal_in(origin)->waiting) {
		struct refusal *refusal = container_of(link, struct refusal, in_model);

		if (refusal->fact.process != process)
			continue;
		if (success && elapsed(refusal->time, origin->now) < RETRY_WITHIN &&
		    is_retry(&refusal->fact, success))
			judge(origin, refusal, SEQUEL_RETRIED);
		else if (refusal->may_be_gpu_trial)
			judge(origin, refusal, SEQUEL_WENT_ON);
	}
	judge_waiting(origin, false);
}

void refusal_retried(struct origin *origin, const struct refusal_fact *success)
{
	go_on(origin, success->process, success);
}

void refusal_survived(struct origin *origin, int32_t process)
{
	go_on(origin, process, NULL);
}

static void refusal_free(struct origin *origin)
{
	struct refusal_state *model = refusal_in(origin);

	list_for_each(link, &model->waiting)
		forget(model, container_of(link, struct refusal, in_model));
}

static void judge_due(struct origin *origin)
{
	judge_waiting(origin, false);
}

static void judge_all(struct origin *origin)
{
	judge_waiting(origin, true);
}

const struct model refusal_model = {
	.state_size = sizeof(struct refusal_state),
	.init = refusal_init,
	.release = refusal_free,
	.judge_due = judge_due,
	.finish = judge_all,
};
