/* One index of the connected QPs of all recordings. */
#pragma once

#include "job/job.h"

/* Gives each request, device error and QP its peer, if exactly one recording has it. */
void peers_find(struct job *job);
