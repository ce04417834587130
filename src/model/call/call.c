#include "model/call/call.h"

#include <errno.h>

#include "base/units.h"
#include "model/connection/transport.h"
#include "model/core/origin.h"

static const struct {
	enum rule rule;
	const char *what;
	const char *advice;
} calls[] = {
	[FAILED_ALLOCATION] = { RULE_REGISTRATION_FAILED, "Allocating a region",
				"The device may be out of regions: compare `rdma resource` with "
				"max_mr in `ibv_devinfo -v`. Otherwise the kernel is short of "
				"memory." },
	[FAILED_POOL_REFILL] = { RULE_REGISTRATION_FAILED, "Growing the pool of regions", NULL },
	[FAILED_DMA_MAP] = { RULE_REGISTRATION_FAILED, "DMA-mapping the pages of a region",
			     "The IOMMU or the bounce buffer (swiotlb) may be out of space: see "
			     "dmesg." },
	[FAILED_PAGE_LIST] = { RULE_REGISTRATION_FAILED, "Loading the page list of a region",
			       "The driver took fewer segments than it was given: the list has a "
			       "gap that the device cannot map, or is longer than it allows." },
	[FAILED_POST_SEND] = { RULE_OPERATION_FAILED, "Posting a send", NULL },
	[FAILED_POST_INVALIDATION] = { RULE_OPERATION_FAILED, "Posting a local invalidation",
				       NULL },
	[FAILED_DEREGISTRATION] = { RULE_OPERATION_FAILED, "Deregistering a region",
				    "The region stays registered. EBUSY, or EINVAL on Soft-RoCE, "
				    "means that a memory window is still bound to it." },
	[FAILED_DESTRUCTION] = { RULE_OPERATION_FAILED, "Destroying a region",
				 "The region stays allocated on the device, and its owner has "
				 "forgotten it. See dmesg for the driver's reason." },
};

void call_failed(struct origin *origin, const struct failure_fact *fact)
{
	const char *what = calls[fact->call].what;
	struct shown error = show_errno(fact->error);

	if (fact->call == FAILED_POST_SEND || fact->call == FAILED_POST_INVALIDATION) {
		if (transport_is_down(origin) &&
		    (fact->error == -ENOTCONN || fact->error == -EINVAL))
			return;
		transport_failing(origin, fact->event, what, error.text);
	}
	claim(origin,
	      &(struct claim){ .rule = calls[fact->call].rule,
			       .cause = what,
			       .blame = (uint32_t)fact->error,
			       .advice = calls[fact->call].advice,
			       .object = &fact->object,
			       .event = fact->event },
	      "%s failed%s%s.", what, fact->error ? " with " : "", fact->error ? error.text : "");
}
