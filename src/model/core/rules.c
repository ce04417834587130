#include "model/core/rules.h"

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
		"A request failed, and its key's region had been deregistered; between two hosts, by more than --clock-skew. In the kernel: an invalidation or unmap carries another key than the region's last map, a key is invalidated twice, or a region is mapped again without a new key. A request that misses the region which has the key now, and fits one that had it before, counts too. A key that was never seen proves nothing.",
		"The real key may still be valid, or an old one valid again. Look for code that keeps a copy of the key across uses.",
	},
	[RULE_OUT_OF_RANGE] = {
		"out-of-range", LEVEL_ERROR,
		"A request left its region",
		"A request failed, and its range is not inside that of the region with its key. For a remote key, the peer must be traced too.",
		"Check the length, and that the address is relative to the iova that the region was registered with.",
	},
	[RULE_ACCESS_DENIED] = {
		"access-denied", LEVEL_ERROR,
		"A request needed a permission that its region or the peer's QP lacks",
		"A request failed, and the flag that its opcode needs is missing from the region's access flags, or from the peer's qp_access_flags.",
		"Add that flag when the region is registered. Remote write and atomic access need IBV_ACCESS_LOCAL_WRITE as well.",
	},
	[RULE_WRONG_PD] = {
		"wrong-pd", LEVEL_ERROR,
		"A request crossed protection domains",
		"A request failed, and the region with its key is in another protection domain than the QP that reached for it.",
		"Register the memory in the domain of each QP that uses it. A cache of registrations must keep domains apart.",
	},
	[RULE_USE_AFTER_UNMAP] = {
		"use-after-unmap", LEVEL_ERROR,
		"A key was used after its memory had been unmapped",
		"A request touches pages that were unmapped, replaced or given back since the region was registered, whatever its completion says. On-demand paging, a free that unmaps nothing, pages that are still mapped and a region that is dropped before its next use all stay silent.",
		"Deregister before freeing, or make the registration cache notice munmap, mremap, madvise and free. If a library caches registrations, try it with that cache off.",
	},
	[RULE_REGISTRATION_FAILED] = {
		"registration-failed", LEVEL_ERROR,
		"Memory could not be registered",
		"Registering memory, allocating a region, DMA-mapping its pages or loading its page list returned an error. For a program it gives the cause, and is only a note if the program was probing for a feature or tried again with success within five seconds, also in another form.",
		"See dmesg for the driver's or the IOMMU's reason, and compare `rdma resource` with max_mr in `ibv_devinfo -v`.",
	},
	[RULE_COMPLETION_ERROR] = {
		"completion-error", LEVEL_ERROR,
		"A work request failed, and no other rule explains it",
		"A completion has a status other than success or flush. Flushes are after-effects of an earlier failure or of a disconnect, and are no fault in themselves. On EFA, status 13 and a send to a peer that has left are notes, since the QP goes on.",
		"This failure takes the queue pair down, so start here and not at the flushes after it. See dmesg on both hosts at this time; the NIC's maker can decode the vendor code.",
	},
	[RULE_OPERATION_FAILED] = {
		"operation-failed", LEVEL_ERROR,
		"The driver refused to post a request, or to destroy a region",
		"The call returned an error. A post that is refused because the connection is already down is an after-effect, and is left to connection-lost.",
		"See dmesg for the driver's reason. ENOMEM from a post means that the send queue is full.",
	},
	[RULE_DEVICE_ERROR] = {
		"device-error", LEVEL_ERROR,
		"The device reported an error apart from any completion",
		"A program received a fatal asynchronous event, and no failed request in the trace explains it.",
		"If it was a peer's request, run the peer under 'rdmatrace run' too and give both files to 'rdmatrace report'. Otherwise see dmesg.",
	},
	[RULE_PROCESS_DIED] = {
		"process-died", LEVEL_ERROR,
		"A process was killed, or ended, while its peers still had work with it",
		"A request timed out, or was refused with no key at fault, and the process that owns the other QP had begun to die by then; between two hosts, by more than --clock-skew. A peer that ends after the failure, or that lived through half of the tries, is not blamed.",
		"Its peers' failures are only effects. Find out why it ended: see its own output, a core dump, the scheduler's log, and dmesg for the out-of-memory killer.",
	},
	[RULE_BAD_GEOMETRY] = {
		"bad-geometry", LEVEL_ERROR,
		"A region's iova, offset, length, pages or hops contradict each other",
		"The fields of a driver's events are checked against each other and against the page size. An iova unlike the address, a short map with one spare page, a size cut to 32 bits, and pages larger than were asked for are all legal. Where the page size is unknown, whatever fits 4 KiB or 64 KiB is accepted.",
		"The NIC reaches other memory than the owner meant, which gives remote access errors or corrupt data. Check --page-size, then send this evidence to the driver's maintainers.",
	},
	[RULE_PIN_REFCOUNT] = {
		"pin-refcount", LEVEL_ERROR,
		"A pin in a cache has an impossible reference count",
		"The count must be 2 at insert, at least 1 at invalidation, 1 at eviction and 0 at release, and never saturated.",
		"A reference was dropped twice or taken too late, so pages may be unpinned while the NIC uses them. Look at each path that takes or drops one.",
	},
	[RULE_RNR_EXHAUSTED] = {
		"rnr-exhausted", LEVEL_ERROR,
		"A send failed because its peer never posted a receive",
		"A completion has status 13. The waits alone cannot prove it: success on the last retry gives the same ones.",
		"Post receives on the peer before the sender may send, and post them again sooner. An rnr_retry of 7 retries without limit, and turns this failure into a stall.",
	},
	[RULE_TIMER_LOST] = {
		"timer-lost", LEVEL_ERROR,
		"An armed RNR timer never fired",
		"The timer was seen to start, and a grace period after its deadline (--timer-lost, 100 ms) there was no expiry, cancel or restart. It needs the hrtimer events, with their addresses.",
		"The QP sends nothing more until it is reset. Look for a CPU that was stuck or unplugged at this time, and send this evidence to the driver's maintainers.",
	},
	[RULE_REGION_LEAK] = {
		"region-leak", LEVEL_WARNING,
		"A process ended without deregistering a region",
		"Regions that are still registered when their process exits, grouped by the call stack that registered them. For a process that was killed it is a note.",
		"The kernel reclaims them at exit, so a fixed few are harmless. A count that grows with the work will reach the memlock limit or max_mr.",
	},
	[RULE_PIN_LEAK] = {
		"pin-leak", LEVEL_WARNING,
		"A pin was invalidated or evicted, and never released",
		"It is still not released after its cache has closed, or --pin-leak (10 s) after the invalidation. The end of the trace alone proves nothing, and neither does a pin that stays cached.",
		"Its pages stay pinned, and count against the memlock limit. Look for a path that takes a reference and does not drop it, such as a send that fails.",
	},
	[RULE_PIN_STALE] = {
		"pin-stale", LEVEL_WARNING,
		"An invalidated pin stayed in its cache",
		"On a kernel that traces no reference counts, one task invalidates a range twice with no insert or removal between.",
		"Sends from that range may carry the old pages' data. Linux 6.5 and later stable kernels have the fix, commit c9358de193ec.",
	},
	[RULE_PIN_THRASH] = {
		"pin-thrash", LEVEL_WARNING,
		"A range is evicted and pinned again and again",
		"One owner has pinned the same range again after --pin-thrash (8) evictions of it. The count is of the pins from then on.",
		"The buffers in use do not fit the cache. Raise its size or the memlock limit, or use fewer and longer-lived buffers.",
	},
	[RULE_RNR_STALL] = {
		"rnr-stall", LEVEL_WARNING,
		"A queue pair lost time because its peer had no receive posted",
		"The waits of one QP add up to --rnr-stall (100 ms) or more. Under 'rdmatrace run' they are inferred, from when the peer posted receives and from the port's RNR counters.",
		"Post receives on the peer earlier, or more of them. A smaller min_rnr_timer on the peer shortens each wait: 12 is 0.64 ms and 1 is the shortest, while 0 is the longest.",
	},
	[RULE_RNR_BAD_DELAY] = {
		"rnr-bad-delay", LEVEL_WARNING,
		"An RNR wait has a delay that the protocol does not define",
		"The delay is none of the 32 that min_rnr_timer stands for.",
		"The driver decodes the NAK wrongly, or the trace was edited. Send this evidence to the driver's maintainers.",
	},
	[RULE_TIMER_LATE] = {
		"timer-late", LEVEL_WARNING,
		"An RNR timer fired late",
		"It fired --timer-late (10 ms) or more after its deadline, by the timer's own clock where its events were recorded and by the trace's otherwise.",
		"This is the host's latency and no fault of RDMA. Look for long stretches with interrupts off on that CPU, or for a virtual CPU that was not running.",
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
		"A disconnect has an error status, follows a failed completion, was forced after flushed ones, or takes regions down that were in use; or a connection cannot be made. An unmount or an idle timeout stays silent. Flushes alone prove nothing, since those can log theirs first.",
		"Calls in flight are sent again after reconnecting, which stalls I/O. Check whether the server restarted, and the link's error counters.",
	},
	[RULE_REQUEST_OUTSTANDING] = {
		"request-outstanding", LEVEL_NOTE,
		"A request had not completed when the program was dumped or killed, or gave it up",
		"'rdmatrace run' writes the outstanding requests on SIGUSR1 and when the program is killed, and a send that was polled for in vain when its QP or process ends. This is the oldest signalled one on each send queue: the others succeed in silence.",
		"If the job hangs, look at what the peer of that QP is doing. 'rdmatrace print' shows every outstanding request.",
	},
	[RULE_EVENTS_LOST] = {
		"events-lost", LEVEL_NOTE,
		"The trace has gaps, in which no fault is reported",
		"The kernel marked a loss, the file is cut or damaged, lines were left out, or steps are missing that no single fault explains.",
		"Record again with a larger buffer (--buffer 64M, or trace-cmd record -b 65536), fewer events and no filter.",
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
