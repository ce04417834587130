/* The lives on the page's timeline, with a story for some and a command for the rest. */
#pragma once

#include "view/html/accused.h"
#include "view/html/charts.h"
#include "view/html/legend.h"
#include "view/html/survey.h"

/* The life that tells best of a finding. A better one may yet come. */
struct lead {
	uint64_t id; /* 0 for none */
	char *track;
	struct buf members; /* in JSON, after the track */
};

struct bars {
	struct sheet *sheet;
	struct quota drawn, told;
	uint64_t drawn_for_findings, told_for_findings;
	bool is_of_large_job;
	struct legend legend;
	struct charts charts;
	struct phrasebook tracks;
	struct buf list;
	struct json json;
	struct lead *leads; /* by finding */
};

void bars_init(struct bars *bars, struct sheet *sheet, struct survey *survey);

/* Ids count from 1. */
void bars_add(struct bars *bars, const struct life *life, uint64_t id,
	      const struct involvement *involvement);
void bars_json(struct json *json, struct bars *bars);
void bars_free(struct bars *bars);
