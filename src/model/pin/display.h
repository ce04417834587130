/* Pins and their totals, as every output shows them. Private to the model. */
#pragma once

#include "model/pin/pin.h"

extern const struct life_class pin_class;
extern const struct figure pin_figures[];

void pin_summarise(const void *state, bool lost, struct rows *rows);
