/* The command that a finding offers as its next step. */
#pragma once

#include "model/core/claim.h"
#include "model/core/settings.h"

/* Nothing for one with no evidence. */
void finding_command(struct buf *out, const struct finding *finding,
		     const struct settings *settings);
