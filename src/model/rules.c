#include "model/rules.h"

const struct rule_text rule_texts[RULE_COUNT] = {
	[RULE_UNMAP_WHILE_REGISTERED] = {
		"unmap-while-registered", LEVEL_ERROR,
		"A region was DMA-unmapped while the peer could still use its key",
		"The registration was posted, and the unmap came with no remote invalidation and no successful local one. Teardown of the connection, a call that could not be built and a failed completion are legal ways to an unmap, and stay silent. Where posting is not traced, as before Linux 5.13, it is a warning.",
		"The peer can reach these pages after they are reused, which corrupts data or trips the IOMMU. Send this evidence to the kernel's maintainers, with its version and any backports.",
	},
	[RULE_REUSE_WITHOUT_RELEASE] = {
		"reuse-without-release", LEVEL_ERROR,
		"A region was mapped again with its previous use still open",
		"One region is mapped twice, with the next key, and with no unmap, recycling or disconnect between. A key that jumps is taken for lost events instead, as is a use that lacks several steps in text with no header.",
		"The first DMA mapping has leaked, and the device can still reach its pages. Send this evidence to the kernel's maintainers, with its version and any backports.",
	},
	[RULE_STALE_KEY] = {
		"stale-key", LEVEL_ERROR,
		"A key was used or invalidated that is not its region's current one, or whose region is gone",
		"An invalidation or unmap carries another key than the region's last map, a key is invalidated twice, or a region is mapped again without a new key. A key that was never seen proves nothing.",
		"The real key may still be valid, or an old one valid again. Look for code that keeps a copy of the key across uses.",
	},
	[RULE_REGISTRATION_FAILED] = {
		"registration-failed", LEVEL_ERROR,
		"Memory could not be registered",
		"Allocating a region, DMA-mapping its pages or loading its page list returned an error.",
		"See dmesg for the driver's or the IOMMU's reason, and compare `rdma resource` with max_mr in `ibv_devinfo -v`.",
	},
	[RULE_COMPLETION_ERROR] = {
		"completion-error", LEVEL_ERROR,
		"A work request failed, and no other rule explains it",
		"A completion has a status other than success or flush. Flushes are after-effects of an earlier failure or of a disconnect, and are never reported.",
		"This failure takes the queue pair down, so start here and not at the flushes after it. See dmesg on both hosts at this time; the NIC's maker can decode the vendor code.",
	},
	[RULE_OPERATION_FAILED] = {
		"operation-failed", LEVEL_ERROR,
		"The driver refused to post a request, or to destroy a region",
		"The call returned an error. A post that is refused because the connection is already down is an after-effect, and is left to connection-lost.",
		"See dmesg for the driver's reason. ENOMEM from a post means that the send queue is full.",
	},
	[RULE_LONG_EXPOSURE] = {
		"long-exposure", LEVEL_WARNING,
		"A region stayed open to the peer for a long time",
		"From registration to invalidation, or to the end of the trace, took longer than --long-exposure. Regions that are meant to last, such as the NFS write pad, are left out.",
		"A slow or hung server looks the same as a leak. Check the server's load and log at this time; if the reply is in the evidence, the delay is the client's.",
	},
	[RULE_CONNECTION_LOST] = {
		"connection-lost", LEVEL_WARNING,
		"A connection went down that this host did not close in good order",
		"A disconnect has an error status, follows failed or flushed completions, or takes regions down that were in use; or a connection cannot be made. An unmount or an idle timeout stays silent.",
		"Calls in flight are sent again after reconnecting, which stalls I/O. Check whether the server restarted, and the link's error counters.",
	},
	[RULE_EVENTS_LOST] = {
		"events-lost", LEVEL_NOTE,
		"The trace has gaps, in which no fault is reported",
		"The kernel marked a loss, the file is cut or damaged, lines were left out, or steps are missing that no single fault explains.",
		"Record again with a larger buffer (trace-cmd record -b 65536), fewer events and no filter.",
	},
	[RULE_NOT_VISIBLE] = {
		"not-visible", LEVEL_NOTE,
		"Something that this trace cannot show",
		"A check needs events that were not recorded, that this kernel lacks, or that could not be read.",
		"Record again with all of the family's events.",
	},
};

bool rule_find(const char *name, enum rule *rule)
{
	for (enum rule candidate = 0; candidate < RULE_COUNT; candidate++) {
		if (!strcmp(name, rule_texts[candidate].name)) {
			*rule = candidate;
			return true;
		}
	}
	return false;
}

const char *level_name(enum level level)
{
	return level == LEVEL_ERROR ? "error" : level == LEVEL_WARNING ? "warning" : "note";
}
