#include "model/completion/completion.h"

#include "base/units.h"
#include "model/core/origin.h"

static const struct {
	const char *name;
	const char *meaning;
} statuses[] = {
	{ "SUCCESS", "no error" },
	{ "LOC_LEN_ERR", "a local buffer is too short for the message" },
	{ "LOC_QP_OP_ERR", "the queue pair cannot carry out the request" },
	{ "LOC_EEC_OP_ERR", "the end-to-end context cannot carry out the request" },
	{ "LOC_PROT_ERR", "a local key does not cover the buffer" },
	{ "WR_FLUSH_ERR", "the queue pair had already failed" },
	{ "MW_BIND_ERR", "the NIC refused to register or invalidate the key" },
	{ "BAD_RESP_ERR", "the peer's answer made no sense" },
	{ "LOC_ACCESS_ERR", "an incoming write was not allowed" },
	{ "REM_INV_REQ_ERR", "the peer found the request invalid" },
	{ "REM_ACCESS_ERR", "the peer refused the key, the range or the access" },
	{ "REM_OP_ERR", "the peer could not carry out the request" },
	{ "RETRY_EXC_ERR", "the peer did not answer" },
	{ "RNR_RETRY_EXC_ERR", "the peer had no receive posted" },
	{ "LOC_RDD_VIOL_ERR", "a datagram domain does not match" },
	{ "REM_INV_RD_REQ_ERR", "the peer found the datagram request invalid" },
	{ "REM_ABORT_ERR", "the peer gave the operation up" },
	{ "INV_EECN_ERR", "the end-to-end context number is invalid" },
	{ "INV_EEC_STATE_ERR", "the end-to-end context is in the wrong state" },
	{ "FATAL_ERR", "the NIC has failed" },
	{ "RESP_TIMEOUT_ERR", "the answer timed out" },
	{ "GENERAL_ERR", "the NIC gives no reason" },
};

const char *wc_status_name(uint32_t status)
{
	return status < ARRAY_SIZE(statuses) ? statuses[status].name : "UNKNOWN";
}

static void describe_region(const struct origin *origin, const struct completion_fact *fact,
			    struct buf *out)
{
	const struct region *region = fact->region;

	if (fact->more) {
		buf_adds(out, fact->more);
		return;
	}
	if (!region) {
		if (fact->object.has & HAS_KEY)
			buf_addf(out, " It used key 0x%x, whose region is not in the trace.",
				 fact->object.key);
		return;
	}
	buf_addf(out, " The region has key 0x%x (%s)", region->life.object.key,
		 show_bytes(region->life.object.len).text);
	if (fact->region_has_event || region->life.object.trace != origin->trace)
		buf_addc(out, '.');
	else if (region->invalid_at || region->invalidating_at)
		buf_addf(out,
			 ", and its owner had withdrawn it %s earlier, as a client does when it "
			 "gives a call up.",
			 show_duration(elapsed(region->invalidating_at ? region->invalidating_at
								       : region->invalid_at,
					       origin->now))
				 .text);
	else
		buf_adds(out, ", and its owner had not withdrawn it.");
}

void completion_failed(struct origin *origin, const struct completion_fact *fact)
{
	const struct claim failed = {
		.rule = RULE_COMPLETION_ERROR,
		.level = fact->level,
		.cause = fact->cause ? fact->cause : fact->work,
		.blame = fact->blame + fact->status,
		.is_job_wide = fact->is_job_wide,
		.object = fact->region ? &fact->region->life.object : &fact->object,
		.evidence = fact->region ? &fact->region->life.evidence : fact->evidence,
		.time = fact->time,
		.advice = fact->advice,
		.event = fact->region && fact->region_has_event ? NULL : fact->event,
	};
	struct buf region = { 0 };

	describe_region(origin, fact, &region);
	claim(origin, &failed, "%s failed with %s (status %u, vendor code 0x%x): %s.%s", fact->work,
	      wc_status_name(fact->status), fact->status, fact->vendor_code,
	      fact->status < ARRAY_SIZE(statuses) ? statuses[fact->status].meaning
						  : "no such status is defined",
	      buf_string(&region));
	buf_free(&region);
}
