/* The sequence's only source of chance. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#define COUNT(array) (sizeof(array) / sizeof(*(array)))
#define ONE_OF(...) \
	((const int[]){ __VA_ARGS__ })[roll(sizeof((const int[]){ __VA_ARGS__ }) / sizeof(int))]

void seed_dice(uint64_t seed);
/* From 0 to sides - 1. */
unsigned roll(unsigned sides);
bool one_in(unsigned times);
