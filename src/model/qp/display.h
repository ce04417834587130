/* A life of a queue pair, as every output shows it. Private to the model. */
#pragma once

#include "model/qp/qp.h"

extern const struct life_class qp_class;
