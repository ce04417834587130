/* Payloads of the form "name=value name=value": `trace-cmd report -R`, the `fields` option. */
#pragma once

#include "base/scan.h"

/* A value runs up to the next name, so it may hold blanks. */
bool pairs_next(struct scan *scan, struct span *name, struct span *value);
