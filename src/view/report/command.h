/* The command that a finding offers as its next step. */
#pragma once

#include "model/core/claim.h"
#include "model/core/settings.h"

/* Nothing for one with no evidence. */
void finding_command(struct buf *out, const struct finding *finding,
		     const struct settings *settings);

/* The head ends with the file, so that many commands can share it. */
struct command_text {
	struct buf *head, *tail;
};

/* The command that tells of that life. */
void life_command(struct command_text out, const struct life *life,
		  const struct settings *settings);
