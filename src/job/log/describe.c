#include "job/log/describe.h"

#include <errno.h>
#include <inttypes.h>

#include "base/units.h"
#include "job/log/timeouts.h"
#include "model/completion/completion.h"

static const char *const async_names[] = { ASYNC_TYPES(SCHEMA_NAME) };

void log_name_line(struct buf *out, const struct incident *incident)
{
	buf_addf(out, "line %u", incident->line);
	if (incident->origin->trace->is_one_of_several)
		buf_addf(out, " of %s", incident->origin->trace->name);
}

enum nic log_nic(const struct log_cases *cases, const struct log_fact *fact)
{
	const struct node *host = log_own_node(cases, fact);

	if (fact->is_on_mlx5)
		return NIC_MLX5;
	return nic_of(log_has(fact, LOG_DEVICE) || !host ? log_text(fact, LOG_DEVICE)
							 : host->device);
}

bool log_is_registration(const struct log_fact *fact)
{
	const char *call = log_text(fact, LOG_CALL);

	return call && ((strstr(call, "_reg_") && strstr(call, "_mr")) || strstr(call, "umem_reg"));
}

void log_describe_vendor_code(struct buf *out, const struct log_cases *cases,
			      const struct log_fact *fact)
{
	struct vendor_code code = { log_nic(cases, fact), log_u32(fact, LOG_STATUS),
				    log_u32(fact, LOG_VENDOR_CODE) };

	(code.nic == NIC_UNKNOWN ? vendor_code_suppose : vendor_code_explain)(out, code);
}

static void count_owners(const struct log_case *own, uint64_t *processes, uint64_t *hosts)
{
	struct map seen_processes = { 0 }, seen_hosts = { 0 };

	for (size_t i = 0; i < own->members.count; i++) {
		const struct log_fact *fact = &own->members.items[i]->fact;

		if (log_has(fact, LOG_PID))
			map_put(&seen_processes, fact->of[LOG_HOST], fact->of[LOG_PID], processes);
		if (log_has(fact, LOG_HOST))
			map_put(&seen_hosts, fact->of[LOG_HOST], 0, hosts);
	}
	*processes = seen_processes.count;
	*hosts = seen_hosts.count;
	map_free(&seen_processes, NULL);
	map_free(&seen_hosts, NULL);
}

static void describe_teller(struct buf *out, const struct log_case *own)
{
	const struct log_fact *fact = &own->lead->fact;
	uint64_t processes, hosts;

	count_owners(own, &processes, &hosts);
	buf_addf(out, " It was logged by %s", fact->program);
	if (log_has(fact, LOG_CLIENT))
		buf_addf(out, " for %s", log_text(fact, LOG_CLIENT));
	if (log_has(fact, LOG_PID))
		buf_addf(out, " in process %u", log_u32(fact, LOG_PID));
	if (log_has(fact, LOG_HOST))
		buf_addf(out, " on %s", log_text(fact, LOG_HOST));
	if (hosts > 1)
		buf_addf(out, ", and the like on %s hosts in all", show_count(hosts).text);
	else if (processes > 1)
		buf_addf(out, ", and the like in %s processes there", show_count(processes).text);
	buf_addc(out, '.');
}

static void describe_buffers(struct buf *out, const struct log_fact *fact)
{
	if (log_has(fact, LOG_RKEY))
		buf_addf(out, " It used rkey 0x%x", log_u32(fact, LOG_RKEY));
	if (log_has(fact, LOG_RKEY) && log_has(fact, LOG_REMOTE_BUFFER))
		buf_addf(out, " at 0x%" PRIx64, fact->of[LOG_REMOTE_BUFFER]);
	if (log_has(fact, LOG_LKEY))
		buf_addf(out, "%s lkey 0x%x at 0x%" PRIx64,
			 log_has(fact, LOG_RKEY) ? ", and" : " It used", log_u32(fact, LOG_LKEY),
			 fact->of[LOG_BUFFER]);
	if (log_has(fact, LOG_RKEY) || log_has(fact, LOG_LKEY))
		buf_addc(out, '.');
	if (log_has(fact, LOG_COMPLETED) && !fact->of[LOG_COMPLETED])
		buf_adds(out, fact->of[LOG_INDEX] ? " No request had completed before it (ccnt=0)."
						  : " Nothing had completed (ccnt=0), so the very "
						    "first request failed.");
	else if (log_has(fact, LOG_INDEX))
		buf_addf(out, " Its index in the queue was %u.", log_u32(fact, LOG_INDEX));
}

static void describe_peer(struct buf *out, const struct log_cases *cases,
			  const struct log_fact *fact)
{
	if (!log_peer_name(cases, fact) && !log_has(fact, LOG_PEER_QPN))
		return;
	buf_adds(out, " The peer is");
	if (log_has(fact, LOG_PEER))
		buf_addf(out, " %s%s", log_text(fact, LOG_PEER),
			 fact->is_kernels ? ""
					  : " (a TCP address, which need not be its RDMA port's)");
	if (log_has(fact, LOG_PEER_QPN))
		buf_addf(out, " QP 0x%x", log_u32(fact, LOG_PEER_QPN));
	if (log_has(fact, LOG_PEER_GID))
		buf_addf(out, " at GID %s", log_text(fact, LOG_PEER_GID));
	else if (log_has(fact, LOG_PEER_LID))
		buf_addf(out, " at LID %u", log_u32(fact, LOG_PEER_LID));
	if (log_has(fact, LOG_OWN_GID))
		buf_addf(out, ", and the local GID is %s", log_text(fact, LOG_OWN_GID));
	buf_addc(out, '.');
}

static void describe_completion(struct buf *out, const struct log_cases *cases,
				const struct log_case *own)
{
	const struct log_fact *fact = &own->lead->fact;
	uint32_t status = log_u32(fact, LOG_STATUS);

	buf_adds(out, log_has(fact, LOG_WORK) ? log_text(fact, LOG_WORK) : "A work request");
	if (log_has(fact, LOG_LENGTH))
		buf_addf(out, " of %" PRIu64 " bytes", fact->of[LOG_LENGTH]);
	if (log_has(fact, LOG_QPN))
		buf_addf(out, " on QP 0x%x", log_u32(fact, LOG_QPN));
	if (log_has(fact, LOG_DEVICE))
		buf_addf(out, " %s %s", log_has(fact, LOG_QPN) ? "of" : "on",
			 log_text(fact, LOG_DEVICE));
	if (!log_has(fact, LOG_STATUS)) {
		buf_adds(out, " failed, but the line with its status is missing or cut short.");
	} else {
		buf_addf(out, " failed with %s (status %u", wc_status_name(status), status);
		if (log_has(fact, LOG_VENDOR_CODE))
			buf_addf(out, ", vendor code 0x%x", log_u32(fact, LOG_VENDOR_CODE));
		if (fact->of[LOG_VENDOR_CODE] > 9 && !strcmp(fact->program, "NCCL"))
			buf_addf(out, ", which NCCL prints as %u", log_u32(fact, LOG_VENDOR_CODE));
		buf_addf(out, "): %s.", wc_status_meaning(status));
	}
	describe_teller(out, own);
	describe_buffers(out, fact);
	describe_peer(out, cases, fact);
	log_describe_vendor_code(out, cases, fact);
	if (status == WC_REMOTE_ACCESS || status == WC_LOCAL_PROTECTION)
		buf_adds(out,
			 " A log cannot tell a stale key from a wrong range, domain or access.");
	if (fact->went_on)
		buf_adds(out, " UCX did not abort, but gave the error to the program.");
}

static void describe_reason(struct buf *out, const struct log_fact *fact)
{
	uint64_t code = fact->of[LOG_ERRNO];
	bool resolves = log_has(fact, LOG_TO_STATE)
				? fact->of[LOG_TO_STATE] == QPS_RTR
				: !strcmp(log_text(fact, LOG_CALL), "ibv_modify_qp") ||
					  !strcmp(log_text(fact, LOG_CALL), "ibv_create_ah");

	if (log_gid_is_empty(fact))
		buf_addf(out, " GID index %u is empty (::) on that port.",
			 log_u32(fact, LOG_GID_INDEX));
	else if (log_has(fact, LOG_OWN_GID))
		buf_addf(out, " Its GID is %s, at index %u.", log_text(fact, LOG_OWN_GID),
			 log_u32(fact, LOG_GID_INDEX));
	if (log_has(fact, LOG_PEER_GID))
		buf_addf(out, " The peer's GID is %s.", log_text(fact, LOG_PEER_GID));
	if (resolves && code == ENODATA && !log_gid_is_empty(fact))
		buf_adds(out, " A GID index that names an empty entry gives this error.");
	if (resolves && code == ETIMEDOUT)
		buf_adds(out,
			 " On RoCE, a peer whose address does not answer ARP gives this error.");
	if (log_has(fact, LOG_MEMLOCK_KIB))
		buf_addf(out, " The memlock limit was %s, which may be too low.",
			 show_bytes(fact->of[LOG_MEMLOCK_KIB] << 10).text);
	else if (code == ENOMEM && log_is_registration(fact))
		buf_adds(out,
			 " The memlock limit is one possible cause, but the log does not give it.");
}

static void describe_refusal(struct buf *out, const struct log_case *own)
{
	const struct log_fact *fact = &own->lead->fact;

	buf_adds(out, log_text(fact, LOG_CALL));
	if (log_has(fact, LOG_LENGTH))
		buf_addf(out, " of %" PRIu64 " bytes", fact->of[LOG_LENGTH]);
	if (log_has(fact, LOG_FROM_STATE))
		buf_addf(out, " from %s", qp_state_name(log_u32(fact, LOG_FROM_STATE)));
	if (log_has(fact, LOG_TO_STATE))
		buf_addf(out, " to %s", qp_state_name(log_u32(fact, LOG_TO_STATE)));
	if (log_has(fact, LOG_DEVICE))
		buf_addf(out, " on %s", log_text(fact, LOG_DEVICE));
	if (fact->of[LOG_ERRNO] && fact->of[LOG_ERRNO] <= INT16_MAX)
		buf_addf(out, " failed with %s.", show_errno((int)fact->of[LOG_ERRNO]).text);
	else
		buf_adds(out, " failed, and the log gives no errno.");
	describe_teller(out, own);
	describe_reason(out, fact);
}

static void describe_async(struct buf *out, const struct log_case *own)
{
	const struct log_fact *fact = &own->lead->fact;

	buf_addf(out, "%s raised IBV_EVENT_%s",
		 log_has(fact, LOG_DEVICE) ? log_text(fact, LOG_DEVICE) : "The device",
		 async_names[fact->of[LOG_ASYNC_TYPE]]);
	if (log_has(fact, LOG_QPN))
		buf_addf(out, " on QP 0x%x", log_u32(fact, LOG_QPN));
	buf_adds(out, incident_is_port_error(own->lead) ? ": its port went down." : ".");
	describe_teller(out, own);
}

static void describe_outage(struct buf *out, const struct incident *outage)
{
	const struct log_fact *fact = &outage->fact;

	buf_addf(out, "%s%s%s lost its connection%s", log_text(fact, LOG_CLIENT),
		 log_has(fact, LOG_HOST) ? " on " : "",
		 log_has(fact, LOG_HOST) ? log_text(fact, LOG_HOST) : "",
		 outage->follows_completion ? " when a request failed or was flushed" : "");
	if (outage->duration)
		buf_addf(out, ". It came back after %s.", show_duration(outage->duration).text);
	else if (outage->end == OUTAGE_OVER)
		buf_adds(out, ". It came back, but the log does not show how long that took.");
	else if (outage->end == OUTAGE_GIVEN_UP)
		buf_adds(out, ", and was removed before it came back.");
	else
		buf_adds(out, ", and had not come back when the log ends.");
	if (!outage->follows_completion)
		buf_adds(out,
			 " No failed completion came before, and NVMe prints the same over TCP.");
}

void log_describe(struct buf *out, const struct log_cases *cases, const struct log_case *own)
{
	switch (own->lead->fact.kind) {
	case LOG_COMPLETION:
		describe_completion(out, cases, own);
		break;
	case LOG_REFUSAL:
		describe_refusal(out, own);
		break;
	case LOG_ASYNC:
		describe_async(out, own);
		break;
	case LOG_OUTAGE:
		describe_outage(out, own->lead);
		break;
	}
	timeouts_describe(out, cases, own);
	if (own->first_refusal) {
		buf_adds(out, " Its peer's failure at ");
		log_name_line(out, own->first_refusal);
		buf_adds(out, " is probably the same one, as the sender saw it.");
	}
	if (own->first_async) {
		buf_adds(out, " The error event of a QP at ");
		log_name_line(out, own->first_async);
		buf_adds(out, " is probably the same failure, as its other end saw it.");
	}
}
