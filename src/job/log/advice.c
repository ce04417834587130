#include "job/log/advice.h"

#include <errno.h>

#include "job/log/describe.h"

/* Nothing from the log goes into a command. */
char *log_advice_to_record(const char *first, bool is_of_kernel)
{
	struct buf text = { 0 };

	buf_adds(&text, first);
	if (is_of_kernel)
		buf_adds(&text, " Record the kernel's side while it happens again, on both hosts:\n"
				"sudo rdmatrace record -o trace.dat\n"
				"rdmatrace report trace.dat");
	else
		buf_adds(&text, " Run every process under the tracer, inside srun, mpirun or "
				"torchrun if there is one, and report on all the files:\n"
				"rdmatrace run -o traces/%h.%p.dat -- PROGRAM\n"
				"rdmatrace report traces");
	return buf_string(&text);
}

static const char *after_completion(const struct log_fact *fact)
{
	if (!log_has(fact, LOG_STATUS))
		return "Give the whole log, with no lines wrapped or left out.";
	if (fact->is_kernels && fact->of[LOG_STATUS] <= WC_WINDOW_BIND)
		return "This host's own NIC refused the request, so look further up in dmesg for "
		       "IOMMU or firmware errors, and note the versions of the kernel and the "
		       "firmware.";
	if (fact->is_kernels)
		return "Read the peer's dmesg at the same time, and the link's error counters.";
	switch (fact->of[LOG_STATUS]) {
	case WC_RETRY_EXCEEDED:
		return "Start on the host that did not answer: see whether its process had died, "
		       "and "
		       "read its dmesg and its port's state and counters. Recordings of both ends "
		       "tell a dead process from a wrong address or a broken path.";
	case WC_RNR_RETRY_EXCEEDED:
		return "Post receives on the peer before the sender may send. Recordings of both "
		       "ends "
		       "show when it had none.";
	case WC_LOCAL_PROTECTION:
		return "If the buffer is GPU memory, check that ACS is off between GPU and NIC; "
		       "with "
		       "NCCL, NCCL_NET_GDR_LEVEL=0 tests that. A recording shows whether the key "
		       "was sound.";
	case WC_REMOTE_ACCESS:
	case WC_REMOTE_INVALID:
		return "Recordings of both ends show the region that had the key, and what was "
		       "wrong "
		       "with the request.";
	default:
		return "Start here, and not at the flushes. Recordings of both ends show the "
		       "request "
		       "that failed, and what the peer was doing.";
	}
}

static const char *after_refusal(const struct log_fact *fact)
{
	if (log_gid_is_empty(fact) || fact->of[LOG_ERRNO] == ENODATA)
		return "Choose an index that 'ibv_devinfo -v' lists on every host; for NCCL, "
		       "correct or "
		       "unset NCCL_IB_GID_INDEX. A recording has the port's GID table.";
	if (fact->of[LOG_ERRNO] == ENOMEM || log_is_registration(fact))
		return "Check the memlock limit with 'ulimit -l' inside the job, as it may differ "
		       "from a "
		       "login shell's. A recording has that limit, the call's arguments and the "
		       "bytes that "
		       "were registered.";
	return "A recording holds the call's arguments against the device's limits and the QP's "
	       "state.";
}

char *log_advice(const struct log_case *own)
{
	const struct log_fact *fact = &own->lead->fact;
	const char *first =
		"Read dmesg on that host, and the port's state and counters. If a peer's "
		"request caused it, recordings of both ends show which.";

	if (fact->kind == LOG_COMPLETION)
		first = after_completion(fact);
	else if (fact->kind == LOG_REFUSAL)
		first = after_refusal(fact);
	else if (fact->kind == LOG_OUTAGE)
		first = "I/O stalls until the connection is back. Check whether the target "
			"restarted, "
			"and the link's error counters.";
	return log_advice_to_record(first, fact->is_kernels);
}
