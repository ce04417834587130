/* The clock of every recording that we make. */
#pragma once

/* tracefs's name for what monotonic_now() reads, so that our events sort among the kernel's. */
#define CAPTURE_CLOCK "mono"
