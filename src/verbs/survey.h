/* Records what a device allows, and the state and addresses of its ports. Keeps errno. */
#pragma once

#include "verbs/real.h"

void survey_device(struct ibv_context *verbs);
/* Again, for a refusal that may be about them. */
void survey_ports(struct ibv_context *verbs);
