/* A command of the verbs or of the firmware. What serves one returns 0 or an errno. */
#pragma once

#include <stddef.h>

struct command {
	int context;
	const void *in, *driver_in; /* Padded with zeros. */
	void *out, *driver_out;	    /* Zeroed. */
	size_t in_size, out_size;
};
