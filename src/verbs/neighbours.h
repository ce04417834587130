/* Notices when another library's hooks on munmap and its like have taken the place of ours. */
#pragma once

#include <stdatomic.h>

/* A munmap that comes before ours has asked for the next one, and so calls ours. */
extern atomic_bool munmap_is_chained;

/* Host memory has been registered. */
void neighbours_expect_unmaps(void);
/* From then on, this says so if unmaps pass us by. It is safe in a signal handler. */
void neighbours_check(void);
