/* What the page knows of the job: its processes, their traffic and waits, and each finding's place.
 */
#pragma once

#include "view/html/bars.h"

void job_data_json(struct json *json, struct sheet *sheet, const struct lead *leads);
