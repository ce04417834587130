/* Where all wait: a circle of them in which each can be waiting only for the next. */
#pragma once

#include "job/ranks/waits.h"

/* The only one that has ever sent it a message, or failing that its only peer; else NULL. */
const struct member *member_source(const struct member *member);

/* Its first member, or NULL if the traffic so far shows none. */
const struct member *cycle_find(const struct stall *stall);

/* Ends the sentence that says that all wait. */
void cycle_describe(struct buf *out, const struct stall *stall);
