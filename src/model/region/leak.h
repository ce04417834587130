/* Regions that their process left registered. Private to the model. */
#pragma once

#include "model/region/user.h"

/* One claim for each call stack among the regions in the list. */
void leaks_report(struct origin *origin, const struct link *live, const struct event *event,
		  enum process_end how);
