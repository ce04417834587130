/* The completion of an NVMe command, and what its status says of the connection. */
#pragma once

#include "model/io/io.h"

void io_completed(struct origin *origin, const struct io_fact *fact, uint32_t status,
		  uint32_t result);
