/* RNR waits and their totals, as every output shows them. Private to the model. */
#pragma once

#include "model/rnr/rnr.h"

extern const struct life_class wait_class;

/* Only those that lost most time are kept. */
void rnr_totals_add(struct rnr_totals *totals, const struct rnr_summary *qp);
