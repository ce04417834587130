#include "model/completion/completion.h"

#include "base/units.h"
#include "model/core/origin.h"

static const char *const names[] = { WC_STATUSES(SCHEMA_NAME) };

static const char *const meanings[ARRAY_SIZE(names)] = {
	[WC_SUCCESS] = "no error",
	[WC_LOCAL_LENGTH] = "a local buffer is too short for the message",
	[WC_LOCAL_QP_OPERATION] = "the queue pair cannot carry out the request",
	[WC_LOCAL_EEC_OPERATION] = "the end-to-end context cannot carry out the request",
	[WC_LOCAL_PROTECTION] = "a local key does not cover the buffer",
	[WC_FLUSH] = "the queue pair had already failed",
	[WC_WINDOW_BIND] = "the NIC refused to register or invalidate the key",
	[WC_BAD_RESPONSE] = "the peer's answer made no sense",
	[WC_LOCAL_ACCESS] = "an incoming write was not allowed",
	[WC_REMOTE_INVALID] = "the peer found the request invalid",
	[WC_REMOTE_ACCESS] = "the peer refused the key, the range or the access",
	[WC_REMOTE_OPERATION] = "the peer could not carry out the request",
	[WC_RETRY_EXCEEDED] = "the peer did not answer",
	[WC_RNR_RETRY_EXCEEDED] = "the peer had no receive posted",
	[WC_LOCAL_DATAGRAM_DOMAIN] = "a datagram domain does not match",
	[WC_REMOTE_INVALID_DATAGRAM] = "the peer found the datagram request invalid",
	[WC_REMOTE_ABORT] = "the peer gave the operation up",
	[WC_INVALID_EEC_NUMBER] = "the end-to-end context number is invalid",
	[WC_INVALID_EEC_STATE] = "the end-to-end context is in the wrong state",
	[WC_FATAL] = "the NIC has failed",
	[WC_RESPONSE_TIMEOUT] = "the answer timed out",
	[WC_GENERAL] = "the NIC gives no reason",
	[WC_TAG_MATCHING] = "tag matching failed",
	[WC_RENDEZVOUS_INCOMPLETE] = "the rendezvous of a matched tag did not complete",
};

const char *wc_status_name(uint32_t status)
{
	return status < ARRAY_SIZE(names) ? names[status] : "UNKNOWN";
}

const char *wc_status_meaning(uint32_t status)
{
	return status < ARRAY_SIZE(meanings) ? meanings[status] : "no such status is defined";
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
	const char *device = fact->object.device ? fact->object.device : failed.object->device;
	struct buf more = { 0 };

	describe_region(origin, fact, &more);
	vendor_code_explain(&more, (struct vendor_code){ fact->is_on_efa ? NIC_EFA : nic_of(device),
							 fact->status, fact->vendor_code });
	claim(origin, &failed, "%s failed with %s (status %u, vendor code 0x%x): %s.%s", fact->work,
	      wc_status_name(fact->status), fact->status, fact->vendor_code,
	      wc_status_meaning(fact->status), buf_string(&more));
	buf_free(&more);
}
