/* What the opcodes in our own events do. */
#pragma once

#include "model/request/request.h"

/* Any number gives one. */
const struct operation *operation_of(uint32_t opcode);
