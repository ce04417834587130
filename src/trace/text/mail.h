/* Lines with their transfer encoding undone: quoted-printable, and ends that are not newlines. */
#pragma once

#include "trace/text/lines.h"

/* A reply may quote a mail that was never decoded, and then be encoded itself. */
enum { MAIL_LAYERS = 2 };

struct mail {
	struct lines *lines;
	bool is_quoted_printable[MAIL_LAYERS];
	bool keeps_escapes; /* a terminal folded the text, so "=" may end any line */
	bool has_seen_bare_equals;
	bool is_mended;	   /* some line was changed */
	bool unterminated; /* the input ends inside the line just given */

	struct buf decoded[MAIL_LAYERS];
	struct span rest; /* of the last decoded line, after a line end inside it */
	bool rest_unterminated;
};

/* As lines_next(). */
int mail_next(struct mail *mail, struct span *line, struct error *error);
void mail_free(struct mail *mail);
