/* The cells of the page's map of who sent what to whom. */
#pragma once

#include "base/json.h"
#include "job/atlas.h"

void traffic_map_json(struct json *json, const struct atlas *atlas);
