/* What all parts of the page's data share. */
#pragma once

#include "job/job.h"
#include "view/html/phrasebook.h"

enum { MAX_PAGE_FINDINGS = 300 };

struct sheet {
	const struct job *job; /* of the first pass */
	size_t findings;       /* how many of its findings the page has */
	struct stretch time;   /* on the job's clock */
	struct phrasebook names;
};

/* Whichever of its QPs it names. */
static inline bool finding_blames_process(const struct finding *finding)
{
	return finding->rule == RULE_PROCESS_DIED || finding->rule == RULE_HANG;
}

/* In microseconds from the start, which a double holds exactly enough. */
static inline void sheet_time(struct json *json, const char *key, const struct sheet *sheet,
			      uint64_t time)
{
	json_fixed(json, key, elapsed(sheet->time.start, min_u64(time, sheet->time.end)), 3);
}

static inline void sheet_name(struct json *json, struct sheet *sheet, const char *text)
{
	json_uint(json, NULL, phrasebook_number(&sheet->names, text));
}
