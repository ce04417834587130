/* QPs whose peer does not name them in return, and datagrams, which have no peer. */
#pragma once

#include "job/job.h"

/* Once the peers are found: gives those QPs their target and suitor, and datagrams their receiver.
 */
void strays_find(struct job *job);
