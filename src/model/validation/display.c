/* A refused call, as `list` shows it. */
#include "model/validation/refused.h"

/* clang-format off */
static const struct column columns[] = {
	{ "call", CELL_TEXT, false }, { "errno", CELL_NUMBER, false }, { "qpn", CELL_HEX, false },
	{ "cause", CELL_TEXT, false }, { "reason", CELL_TEXT, true }, { "arguments", CELL_TEXT, true },
	{ "called_in", CELL_TEXT, false },
	{ 0 },
};
/* clang-format on */

static void fill_cells(const struct life *life, struct cell *cell)
{
	const struct refused *refused = refused_of(life);
	const struct refused_fact *fact = &refused->fact;

	*cell++ = text_cell(fact->call);
	*cell++ = number_if(fact->error, (uint32_t)fact->error);
	*cell++ = number_if(fact->qpn, fact->qpn);
	*cell++ = text_cell(refused->cause);
	*cell++ = text_cell(refused->cause
				    ? analysis_intern(refused->analysis, buf_span(&refused->reason))
				    : NULL);
	*cell++ = text_cell(strcmp(fact->arguments, "-") ? fact->arguments : NULL);
	*cell = text_cell(analysis_name_place(refused->analysis, fact->stack));
}

const struct life_class refused_class = {
	.name = "refusal",
	.plural = "refusals",
	.title = "Refused call",
	.help = "each verbs or rdma_cm call that failed, probes too",
	.columns = columns,
	.cells = fill_cells,
};
