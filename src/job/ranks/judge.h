/* The verdicts on each team as a whole. */
#pragma once

#include "job/ranks/roster.h"

/* Before the requests are judged, so that those which only echo a fault fold under it. */
struct team_verdict *teams_examine(const struct roster *roster);

/* Once every other rule has spoken. This frees the verdicts. */
void teams_report(struct roster *roster, struct team_verdict *verdicts);
