/* RNR waits and their totals, as every output shows them. */
#pragma once

#include "model/rnr/rnr.h"

extern const struct life_class wait_class;
extern const struct figure rnr_figures[];
extern const struct meter rnr_meter;

/* One line on a QP's waits. */
void rnr_describe(struct buf *out, const struct rnr_summary *qp);
void rnr_summarise(const void *totals, bool lost, struct rows *rows);
