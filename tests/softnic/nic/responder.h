/* Serves the packets that arrive for this process's QPs. */
#pragma once

#include "packet.h"

void responder_serve(const struct packet *request, struct packet *reply);
