/* The rules hang and long-wait, for processes that wait for each other. */
#pragma once

#include "job/ranks/waits.h"

/* 0 for a wait that is plainly healthy. */
enum level hang_level(const struct stall *stall);

/* Once all other faults are known, as one of them may be why. True if it is an error or warning. */
bool hang_report(struct team *team, const struct stall *stall);
