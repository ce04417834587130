/* The rule slow-peer. */
#pragma once

#include "job/ranks/roster.h"

/* A connection whose requests take far longer than those of its like. True if there is one. */
bool slow_links_report(const struct team *team);

/* A rank for which the others keep waiting. */
void stragglers_report(struct team *team);
