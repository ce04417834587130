#include "dice.h"

#include <stdlib.h>

static unsigned short state[3];

void seed_dice(uint64_t seed)
{
	for (size_t i = 0; i < COUNT(state); i++)
		state[i] = (unsigned short)((seed * 0x9e3779b97f4a7c15) >> (48 - 16 * i));
}

unsigned roll(unsigned sides)
{
	return (unsigned)(erand48(state) * sides);
}

bool one_in(unsigned times)
{
	return roll(times) == 0;
}
