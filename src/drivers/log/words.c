#include "drivers/log/words.h"

#include <errno.h>
#include <strings.h>

#include "base/scan.h"
#include "schema/enums.h"

struct phrase {
	const char *text;
	uint32_t value;
};

static void try_phrase(struct span text, struct phrase phrase, size_t *longest, uint64_t *value)
{
	size_t length = strlen(phrase.text);

	if (length > *longest && span_has(text, phrase.text)) {
		*longest = length;
		*value = phrase.value;
	}
}

static bool find_phrase(struct span text, const struct phrase *phrases, size_t count,
			uint64_t *value)
{
	size_t longest = 0;

	for (size_t i = 0; i < count; i++)
		try_phrase(text, phrases[i], &longest, value);
	return longest;
}

/* As ibv_wc_status_str() has them. The kernel's lines give the number too. */
bool words_find_status(struct span text, uint64_t *status)
{
	static const struct phrase phrases[] = {
		{ "local length error", WC_LOCAL_LENGTH },
		{ "local QP operation error", WC_LOCAL_QP_OPERATION },
		{ "local EE context operation error", WC_LOCAL_EEC_OPERATION },
		{ "local protection error", WC_LOCAL_PROTECTION },
		{ "Work Request Flushed Error", WC_FLUSH },
		{ "memory management operation error", WC_WINDOW_BIND },
		{ "bad response error", WC_BAD_RESPONSE },
		{ "local access error", WC_LOCAL_ACCESS },
		{ "remote invalid request error", WC_REMOTE_INVALID },
		{ "remote access error", WC_REMOTE_ACCESS },
		{ "remote operation error", WC_REMOTE_OPERATION },
		{ "transport retry counter exceeded", WC_RETRY_EXCEEDED },
		{ "RNR retry counter exceeded", WC_RNR_RETRY_EXCEEDED },
		{ "local RDD violation error", WC_LOCAL_DATAGRAM_DOMAIN },
		{ "remote invalid RD request", WC_REMOTE_INVALID_DATAGRAM },
		{ "aborted error", WC_REMOTE_ABORT },
		{ "invalid EE context number", WC_INVALID_EEC_NUMBER },
		{ "invalid EE context state", WC_INVALID_EEC_STATE },
		{ "fatal error", WC_FATAL },
		{ "response timeout error", WC_RESPONSE_TIMEOUT },
		{ "general error", WC_GENERAL },
		{ "TM error", WC_TAG_MATCHING },
	};

	return find_phrase(text, phrases, ARRAY_SIZE(phrases), status);
}

bool words_find_errno(struct span text, uint64_t *code)
{
	size_t longest = 0;
	char room[64];

	for (int each = 1; each <= EHWPOISON; each++)
		try_phrase(text,
			   (struct phrase){ strerror_r(each, room, sizeof(room)), (uint32_t)each },
			   &longest, code);
	return longest;
}

/* As ibv_event_type_str() has them. The other events are routine. */
bool words_find_async_error(struct span text, uint64_t *type)
{
	static const struct phrase phrases[] = {
		{ "CQ error", ASYNC_CQ_ERR },
		{ "local work queue catastrophic error", ASYNC_QP_FATAL },
		{ "invalid request local work queue error", ASYNC_QP_REQ_ERR },
		{ "local access violation work queue error", ASYNC_QP_ACCESS_ERR },
		{ "local catastrophic error", ASYNC_DEVICE_FATAL },
		{ "port error", ASYNC_PORT_ERR },
		{ "SRQ catastrophic error", ASYNC_SRQ_ERR },
		{ "WQ fatal", ASYNC_WQ_FATAL },
	};

	return find_phrase(text, phrases, ARRAY_SIZE(phrases), type);
}

const char *words_name_work(struct span text)
{
	static const struct {
		const char *work;
		const char *starts[6];
	} works[] = {
		{ "An RDMA Write", { "RDMA_WRITE", "RDMA WRITE", "write" } },
		{ "An RDMA Read", { "RDMA_READ", "RDMA READ", "read" } },
		{ "A send", { "send", "cm send" } },
		{ "A receive", { "recv", "receiv", "cm recv", "next_wqe" } },
		{ "A compare-and-swap", { "CS", "MASKED_CS", "Atomic CMP" } },
		{ "A fetch-and-add", { "FETCH_ADD", "FA ", "MASKED_F", "Atomic FETCH" } },
		{ "A registration", { "MEMREG", "FAST REG", "FAST_REG", "fastreg", "memreg" } },
		{ "A local invalidation", { "LOCAL_INV", "localinv", "INV RKEY" } },
	};
	struct scan scan = scan_of(text);

	scan_char(&scan, ':');
	scan_blanks(&scan);
	for (size_t i = 0; i < ARRAY_SIZE(works); i++)
		for (const char *const *start = works[i].starts; *start; start++)
			if (strlen(*start) <= scan_rest(&scan).length &&
			    !strncasecmp(scan.at, *start, strlen(*start)))
				return works[i].work;
	return NULL;
}

struct span words_find_call(struct span text)
{
	for (struct scan scan = scan_of(text); !scan_done(&scan); scan.at += !scan_done(&scan)) {
		struct span word = scan_word(&scan);
		struct scan start = scan_of(word);

		if (scan_text(&start, "ibv_") || scan_text(&start, "mlx5dv_") ||
		    scan_text(&start, "rdma_"))
			return word;
	}
	return span_of("");
}
