/* A context's rarer functions, which programs call directly. Only their refusals are recorded. */
#pragma once

#include "verbs/device.h"

void patch_extras(struct ibv_context *verbs, struct context *context);
