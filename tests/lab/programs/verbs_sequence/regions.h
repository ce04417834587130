/* Every form of registration. */
#pragma once

void make_region(void);
void reregister(void);
void make_window(void);
/* Registers memory at the top of the heap, and gives that back to the kernel. */
void shrink_heap(void);
