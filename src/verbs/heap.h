/* Pages that the heap gives back to the kernel. */
#pragma once

/* Learns whose allocator this is, and says what that hides. Call it before watching a region. */
void heap_inspect(void);
