#include "drivers/log/line.h"

#include "drivers/log/words.h"
#include "schema/mlx5.h"
#include "trace/log/prefix.h"

enum { LONGEST_NAME = 64 };

const char *const log_field_names[LOG_FIELDS + 1] = {
	[LOG_HOST] = "host",
	[LOG_DEVICE] = "device",
	[LOG_CLIENT] = "client",
	[LOG_WORK] = "work",
	[LOG_CALL] = "call",
	[LOG_PEER] = "peer",
	[LOG_PEER_GID] = "peer_gid",
	[LOG_OWN_GID] = "gid",
	[LOG_ADDRESS] = "address",
	[LOG_WORDS] = "words",
	[LOG_PID] = "pid",
	[LOG_RANK] = "rank",
	[LOG_STATUS] = "status",
	[LOG_SYNDROME] = "syndrome",
	[LOG_VENDOR_CODE] = "vendor_err",
	[LOG_QPN] = "qpn",
	[LOG_INDEX] = "index",
	[LOG_LKEY] = "lkey",
	[LOG_RKEY] = "rkey",
	[LOG_BUFFER] = "addr",
	[LOG_REMOTE_BUFFER] = "remote_addr",
	[LOG_LENGTH] = "length",
	[LOG_PEER_QPN] = "peer_qpn",
	[LOG_PEER_LID] = "peer_lid",
	[LOG_COMPLETED] = "completed",
	[LOG_ERRNO] = "errno",
	[LOG_FROM_STATE] = "from",
	[LOG_TO_STATE] = "to",
	[LOG_GID_INDEX] = "gid_index",
	[LOG_MEMLOCK_KIB] = "memlock_kib",
	[LOG_ASYNC_TYPE] = "type",
};

struct span line_front(const struct driver_call *call)
{
	const struct event *event = call->record.event;

	return (struct span){ (const char *)event->data, event->parts.payload_at };
}

struct span line_message(const struct driver_call *call)
{
	struct span front = line_front(call);

	return (struct span){ front.text + front.length, call->record.event->size - front.length };
}

void line_set_name(const struct driver_call *call, struct log_fact *fact, enum log_field field,
		   struct span text)
{
	bool is_gid = field == LOG_PEER_GID || field == LOG_OWN_GID;
	bool is_address = is_gid || field == LOG_PEER || field == LOG_ADDRESS;
	/* Some programs print a host's domain, and some do not. */
	bool keeps_dots = text.length &&
			  (is_digit(*text.text) || is_gid || memchr(text.text, ':', text.length));
	struct span name = { text.text, 0 };

	for (; name.length < min_u64(text.length, LONGEST_NAME); name.length++) {
		char c = text.text[name.length];

		if (!is_word(c) && c != '-' && !(c == '.' && keeps_dots) &&
		    !(c == ':' && is_address))
			break;
	}
	if (name.length && (!is_gid || span_has(name, ":")))
		log_set_text(fact, field, analysis_intern(call->origin->analysis, name));
}

struct log_fact line_fact(const struct driver_call *call, const char *program, enum log_kind kind,
			  unsigned parts)
{
	struct log_prefix prefix = log_prefix_parse(line_front(call));
	struct log_fact fact = {
		.kind = kind, .parts = parts, .program = program, .tag = prefix.tag
	};

	line_set_name(call, &fact, LOG_HOST, prefix.host);
	if (prefix.rank >= 0)
		log_set(&fact, LOG_RANK, (uint64_t)prefix.rank);
	for (enum log_field field = 0; field < LOG_FIELDS; field++) {
		if (!record_has(&call->record, (int)field) || field == LOG_WORDS)
			continue;
		if (field == LOG_WORK)
			log_set_text(&fact, field,
				     words_name_work(record_text(&call->record, LOG_WORK)));
		else if (field < LOG_FIRST_NUMBER)
			line_set_name(call, &fact, field, record_text(&call->record, (int)field));
		else
			log_set(&fact, field, record_number(&call->record, (int)field));
	}
	if (log_has(&fact, LOG_SYNDROME)) {
		log_set(&fact, LOG_STATUS, mlx5_status_of((uint8_t)fact.of[LOG_SYNDROME]));
		fact.is_on_mlx5 = true;
	}
	/* RoCE has no LIDs. */
	if (!fact.of[LOG_PEER_LID] || log_has(&fact, LOG_PEER_GID))
		log_unset(&fact, LOG_PEER_LID);
	return fact;
}

bool line_read_refusal(const struct driver_call *call, struct log_fact *fact)
{
	uint64_t code;

	if (!log_has(fact, LOG_CALL))
		line_set_name(call, fact, LOG_CALL, words_find_call(line_message(call)));
	if (!log_has(fact, LOG_ERRNO) && words_find_errno(line_message(call), &code))
		log_set(fact, LOG_ERRNO, code);
	return log_has(fact, LOG_CALL);
}

uint64_t line_tell(const struct driver_call *call, const struct log_fact *fact)
{
	struct evidence line = { 0 };

	if (log_has(fact, LOG_STATUS) && fact->of[LOG_STATUS] == WC_SUCCESS)
		return 0;
	evidence_add(&line, call->record.event, "");

	uint64_t serial = log_failure(call->origin, fact, &line);

	evidence_free(&line);
	return serial;
}

void line_tell_async(const struct driver_call *call, struct log_fact fact)
{
	uint64_t type;

	if (!words_find_async_error(record_text(&call->record, LOG_WORDS), &type))
		return;
	log_set(&fact, LOG_ASYNC_TYPE, type);
	line_tell(call, &fact);
}

void line_ignore(const struct driver_call *call)
{
	(void)call;
}
