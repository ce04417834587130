/* What all the log drivers do with a line. Their layouts name the fields of model/log/fact.h. */
#pragma once

#include "drivers/driver.h"
#include "model/log/log.h"

extern const char *const log_field_names[LOG_FIELDS + 1];

#define LOG_DRIVER(...)                                                      \
	{                                                                    \
		.system = LOG_SYSTEM, .fields = log_field_names, __VA_ARGS__ \
	}
#define DETAILS(...) .details = LAYOUTS(__VA_ARGS__)

/* The line before its message, and from there on. */
struct span line_front(const struct driver_call *call);
struct span line_message(const struct driver_call *call);

/* With the fields that its layouts read, and whatever its prefix says of who printed it. */
struct log_fact line_fact(const struct driver_call *call, const char *program, enum log_kind kind,
			  unsigned parts);

/* Keeps the name or address that `text` starts with, if there is one. */
void line_set_name(const struct driver_call *call, struct log_fact *fact, enum log_field field,
		   struct span text);

/* The call that the message names, and its errno. False if it names none. */
bool line_read_refusal(const struct driver_call *call, struct log_fact *fact);

/* As log_failure(). A completion that succeeded is left out. */
uint64_t line_tell(const struct driver_call *call, const struct log_fact *fact);

/* For an asynchronous event in the field "words". Routine ones are left out. */
void line_tell_async(const struct driver_call *call, struct log_fact fact);

/* For a line that only shows what kind of log this is. */
void line_ignore(const struct driver_call *call);
