/* Work completions: their status codes, and the rule on those that fail. */
#pragma once

#include "model/completion/vendor.h"
#include "model/core/life.h"
#include "model/core/rules.h"
#include "model/region/region.h"
#include "schema/enums.h"

/* Such as "REM_ACCESS_ERR". */
const char *wc_status_name(uint32_t status);
/* Such as "the peer did not answer". */
const char *wc_status_meaning(uint32_t status);

struct completion_fact {
	const struct event *event;
	const char *work; /* static, such as "A local invalidation" */
	uint32_t status;
	uint32_t vendor_code;
	bool is_on_efa;		     /* though the name of its device may not say so */
	struct object object;	     /* as far as the event tells */
	const struct region *region; /* that the work was on; may be NULL */
	bool region_has_event;	     /* its evidence already holds this completion */

	/* For a verdict that was put off, in place of the event and the region. */
	const struct evidence *evidence;
	uint64_t time;
	const char *more; /* sentences to add */
	const char *advice;
	enum level level; /* 0 for the rule's own */

	/* As in struct claim. By default the cause is the work, and only the status is to blame. */
	const char *cause;
	uint64_t blame;
	bool is_job_wide;
};

/* For a status that is neither success nor flush. */
void completion_failed(struct origin *origin, const struct completion_fact *fact);
