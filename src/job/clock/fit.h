/* No message is received before it is sent, and that bounds how two hosts' clocks stand. */
#pragma once

#include "model/core/origin.h"

/* Once each QP has its far end: sets the pairs of clocks, each host's fit and each trace's nudge.
 */
void clocks_fit(struct origin *const *origins, size_t count);
