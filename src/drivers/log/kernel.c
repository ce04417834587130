/* What the kernel's RDMA clients and targets print in dmesg. */
#include "drivers/log/line.h"
#include "drivers/log/words.h"
#include "model/log/outage.h"

enum {
	NVME,
	NVME_TARGET,
	ISER,
	ISER_TARGET,
	SRP,
	SRP_TARGET,
	NFS,
	NFS_SERVER,
	RDS,
	SMB_SERVER,
	IPOIB
};

static struct log_fact fact_of(const struct driver_call *call, int client)
{
	static const char *const names[] = {
		[NVME] = "the NVMe host",
		[NVME_TARGET] = "the NVMe target",
		[ISER] = "iSER",
		[ISER_TARGET] = "the iSER target",
		[SRP] = "SRP",
		[SRP_TARGET] = "the SRP target",
		[NFS] = "the NFS client",
		[NFS_SERVER] = "the NFS server",
		[RDS] = "RDS",
		[SMB_SERVER] = "the SMB server",
		[IPOIB] = "IPoIB",
	};
	struct log_fact fact = line_fact(call, names[client], LOG_COMPLETION, PART_STATUS);

	fact.is_kernels = true;
	fact.tag = 0;
	log_unset(&fact, LOG_RANK);
	return fact;
}

static void on_completion(const struct driver_call *call)
{
	struct log_fact fact = fact_of(call, call->variant);

	if (call->variant == RDS)
		log_set_text(&fact, LOG_WORK, words_name_work(line_message(call)));
	if (line_tell(call, &fact) && log_has(&fact, LOG_CLIENT))
		outage_step(call->origin, &fact, call->record.event, LINK_TROUBLED);
}

static void on_nvme_link(const struct driver_call *call)
{
	struct log_fact fact = fact_of(call, NVME);

	outage_step(call->origin, &fact, call->record.event, (enum link_step)call->variant);
}

static void on_srp_reconnected(const struct driver_call *call)
{
	struct log_fact fact = fact_of(call, SRP);

	outage_step(call->origin, &fact, call->record.event, LINK_UP);
}

static void on_refusal(const struct driver_call *call)
{
	struct log_fact fact = fact_of(call, NVME);

	log_complaint(call->origin, &fact, call->record.event);
}

#define NVME_SAYS "nvme {client:s}: "
#define STATUS "{} ({status:d})"
#define FOR_CQE "{work:s} for CQE{} failed with status " STATUS
#define RPC_RESULT ": {work:s}: {} ({status:d}/{vendor_err:x})"
#define VENDOR_CODE DETAILS("vend_err {vendor_err:x}")

static const struct driver_event events[] = {
	EVENT("nvme_completion", LAYOUTS(NVME_SAYS FOR_CQE), on_completion, NVME),
	EVENT("nvme_recovery", LAYOUTS(NVME_SAYS "starting error recovery"), on_nvme_link,
	      LINK_DOWN),
	EVENT("nvme_retry",
	      LAYOUTS(NVME_SAYS "Reconnecting in ", NVME_SAYS "Failed reconnect attempt"),
	      on_nvme_link, LINK_RETRYING),
	EVENT("nvme_reconnected", LAYOUTS(NVME_SAYS "Successfully reconnected"), on_nvme_link,
	      LINK_UP),
	EVENT("nvme_removed", LAYOUTS(NVME_SAYS "Removing ctrl", NVME_SAYS "Removing controller"),
	      on_nvme_link, LINK_REMOVED, EVENT_NOT_RDMA),
	EVENT("nvme_refusal",
	      LAYOUTS(NVME_SAYS "Connect rejected: ",
		      NVME_SAYS "rdma connection establishment failed"),
	      on_refusal),
	EVENT("nvme_queues", LAYOUTS(NVME_SAYS "creating {} I/O queues"), line_ignore),
	EVENT("nvmet_completion", LAYOUTS("nvmet_rdma: " FOR_CQE), on_completion, NVME_TARGET),
	EVENT("iser_completion", LAYOUTS("iser: {}: {work:s} failure: " STATUS), on_completion,
	      ISER, VENDOR_CODE),
	EVENT("isert_completion", LAYOUTS("isert: {}: {work:s} failure: " STATUS), on_completion,
	      ISER_TARGET, VENDOR_CODE),
	EVENT("srp_completion",
	      LAYOUTS("scsi {client:s}: ib_srp: failed {work:s} status {status:D}",
		      "scsi {client:s}: ib_srp: failed {work:s} status " STATUS),
	      on_completion, SRP),
	EVENT("srp_reconnected", LAYOUTS("scsi {client:s}: ib_srp: reconnect succeeded"),
	      on_srp_reconnected),
	EVENT("srpt_completion", LAYOUTS("ib_srpt{work:s} for ioctx {} with status {status:D}"),
	      on_completion, SRP_TARGET),
	EVENT("rpcrdma_completion", LAYOUTS("rpcrdma" RPC_RESULT), on_completion, NFS),
	EVENT("svcrdma_completion", LAYOUTS("svcrdma" RPC_RESULT), on_completion, NFS_SERVER),
	EVENT("rds_completion",
	      LAYOUTS("send completion on {} had status {status:d} (",
		      "recv completion on {} had status {status:d} ("),
	      on_completion, RDS, DETAILS("on <{},{peer:s}", "vendor err {vendor_err:x}")),
	EVENT("ksmbd_completion", LAYOUTS("smb_direct: {work:s} error. status='" STATUS),
	      on_completion, SMB_SERVER),
	EVENT("ipoib_completion", LAYOUTS(": failed {work:s} event (status={status:d}, wrid="),
	      on_completion, IPOIB, VENDOR_CODE),
	{ 0 },
};

const struct driver kernel_log_driver = LOG_DRIVER(.events = events);
