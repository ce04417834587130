/* A key that stayed open to other processes after its memory was unmapped. */
#pragma once

#include "model/region/user.h"

/* For each region as it ends. */
void open_key_check(struct origin *origin, struct user_region *region);
