#include "model/core/coverage.h"

const char *needs_lacking(struct needs needs, uint32_t seen)
{
	static const struct {
		uint32_t sights;
		const char *words;
	} names[] = {
		{ SEES_REMOTE_INVALIDATION, "remote invalidation" },
		{ SEES_LOCAL_INVALIDATION, "local invalidation" },
		{ SEES_LINK_DONE | SEES_LAST_DONE | SEES_UNANSWERED_DONE,
		  "completion of such a local invalidation" },
		{ SEES_UNMAP, "DMA unmap" },
		{ SEES_DISCONNECT, "disconnect" },
		{ SEES_TIMER_CANCEL, "cancel of any timer" },
		{ SEES_TIMER_EXPIRY | SEES_RNR_TIMEOUT, "expiry of any timer" },
		{ SEES_PIN_INSERT, "insert of a pin" },
		{ SEES_PIN_RELEASE, "release of a pin" },
		{ SEES_CM | SEES_CM_END, "end of any connection" },
		{ SEES_REPLY | SEES_NVME_END, "answer to any I/O" },
		{ SEES_QUEUE_RETRY, "end of any wait for a send queue" },
	};
	uint32_t lacking = (needs.all & ~seen) | (needs.any & seen ? 0 : needs.any);

	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		if (lacking & names[i].sights)
			return names[i].words;
	return "event of a kind that is needed";
}
