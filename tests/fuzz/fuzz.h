#pragma once

#include "base/util.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
