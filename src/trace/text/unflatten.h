/* A trace whose newlines became spaces. */
#pragma once

#include "base/util.h"

/* The length of its first event, marker or header; all of it, if it holds only one. */
size_t unflatten_first(struct span line, bool follows_a_piece);
