/* The first of the page's two passes: how long a life must be to be drawn, or to be told. */
#pragma once

#include "job/job.h"

enum { MAX_BARS = 10000, MAX_STORIES = 700 };

/* Lets the longest lives through, and no more than a set number. */
struct quota {
	uint64_t least; /* duration */
	uint64_t ties;	/* how many of exactly that length are still let through */
};

struct survey {
	VECTOR(uint64_t) longest;
	uint64_t lives;
	struct stretch time;
};

struct observer survey_observer(struct survey *survey);

/* Once the pass is over, for at most MAX_BARS. */
struct quota survey_quota(struct survey *survey, size_t count);
bool quota_admits(struct quota *quota, uint64_t duration);
