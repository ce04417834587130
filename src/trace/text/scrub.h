/* Takes off one line what mail programs, terminals and logs put on it. */
#pragma once

#include "base/buf.h"

/* Colour codes, byte-order marks and zero-width spaces go; other Unicode spaces become plain. */
void scrub_characters(struct buf *line);

/* How long its quoting is, such as "> > ". */
size_t scrub_quote_length(struct span line);

/* How long its dmesg or journal prefix is. `*time` is that prefix's seconds since boot, or empty.
 */
size_t scrub_log_prefix_length(struct span line, struct span *time);

enum quoted_printable { QP_NOT, QP_PERHAPS, QP_SURELY };

/* A soft line break at its end does not make it sure: a field may be empty. */
enum quoted_printable scrub_looks_quoted_printable(struct span line);
void scrub_quoted_printable(struct buf *line);
