/* Turns text as people paste it back into one event or remark a line. */
#pragma once

#include "trace/text/mail.h"
#include "trace/text/untimed.h"
#include "trace/text/wrapping.h"

/* One line as its writer meant it, before wrapping is undone. */
struct pasted_line {
	struct buf text;
	uint64_t number;
	size_t width;	   /* as it was wrapped, with its quoting */
	bool unterminated; /* the input ends inside it */
	bool may_be_name;  /* the line before broke off after its timestamp */
	unsigned depth;	   /* of its quoting */
	bool is_front; /* it holds the columns of an event, and breaks off before the timestamp */
	bool is_event; /* it starts one; then the rest is known */
	bool has_cpu, is_untimed;
	size_t payload_at;
};

struct paste {
	struct mail mail;
	struct untimed untimed;
	bool is_mended; /* some line has needed it, so no later one can be taken as it stands */

	struct wrapping_style style;
	bool is_surveyed;
	bool awaits_name; /* for the next line's `may_be_name` */
	size_t widest;	  /* of the lines that start an event */

	struct pasted_line current; /* what paste_next() last gave a piece of */
	size_t given;		    /* how much of it */
	bool breaks_off;	    /* a gap comes before it */
	struct buf timed;	    /* the piece, if it had to be given a time */
	struct pasted_line ahead;
	bool is_broken_at_fields; /* the line in hand, once at least */
	bool has_ahead;
};

/* Whether it holds text that it has read and not yet given. */
static inline bool paste_is_busy(const struct paste *paste)
{
	return paste->has_ahead || paste->given < paste->current.text.length;
}

/* As lines_next(). */
int paste_next(struct paste *paste, struct span *line, struct error *error);

/* Of the line that it gave last. */
static inline bool paste_is_unterminated(const struct paste *paste)
{
	return paste->current.unterminated && paste->given == paste->current.text.length;
}

void paste_free(struct paste *paste);
