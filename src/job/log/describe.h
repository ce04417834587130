/* The words for a case in a log: no more than its lines can tell. */
#pragma once

#include "job/log/cases.h"
#include "model/completion/vendor.h"

/* "line 9", or "line 9 of rank1.log". */
void log_name_line(struct buf *out, const struct incident *incident);

enum nic log_nic(const struct log_cases *cases, const struct log_fact *fact);
bool log_is_registration(const struct log_fact *fact);

void log_describe(struct buf *out, const struct log_cases *cases, const struct log_case *own);

/* Adds a sentence on the vendor code, if anything is known of it. */
void log_describe_vendor_code(struct buf *out, const struct log_cases *cases,
			      const struct log_fact *fact);
