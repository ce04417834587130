/* The rule connection-lost: an outage in words. */
#pragma once

#include "model/connection/route.h"

/* The spell in which its port was down, or its device gone, if that explains the close. */
struct spell *lost_with_link(const struct origin *origin, const struct route *route);

/* 0 unless it is back, and all of that time was an outage. */
uint64_t lost_duration(const struct origin *origin, const struct route *route);

/* Only the last word on an outage is also passed on to the link's findings. */
void lost_report(struct origin *origin, const struct route *route, bool is_last);

/* The recording ends before it could tell. */
void lost_report_doubt(struct origin *origin, const struct route *route);
