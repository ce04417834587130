/* The rule qp-mismatch for datagrams, which are dropped with no word to either end. */
#pragma once

#include "model/core/origin.h"

/* After the requests, as a receive that failed has a finding already. */
void datagrams_report(struct origin *origin);
