/* The findings and totals of a finished analysis. */
#pragma once

#include "base/json.h"
#include "base/output.h"
#include "model/analysis.h"

void report_text(struct output *out, const struct analysis *analysis);

/* The parts of report_text(), in its order. */
void report_verdict(struct output *out, const struct analysis *analysis);
void report_finding(struct output *out, const struct analysis *analysis,
		    const struct finding *finding);
void report_summary(struct output *out, const struct analysis *analysis);

void report_json(struct json *json, const char *key, const struct analysis *analysis);
