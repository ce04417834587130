/* Finds which places in one run's program stand for which in the other's. */
#pragma once

#include "job/diff/sample.h"

struct match_rules {
	/* A library does some things whenever it first needs to, under any call of the program. */
	bool pools_libraries;
	/* Places with other functions are other places, unless one run has no names for them. */
	bool is_strict;
	/* What a library makes under a call that the other run lacks goes with the like of it. */
	bool adopts_strays;
};

/* Gives each sample its `site`, and `is_librarys`. */
void match_sites(struct sample_list *samples, struct match_rules rules);
