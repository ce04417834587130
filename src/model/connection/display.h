/* Connections and their totals, as every output shows them. */
#pragma once

#include "model/connection/connection.h"
#include "model/core/table.h"

struct peer_row {
	struct row_name name; /* the peer's host, and this host's role */
	uint64_t up, down;
	uint64_t established, failed_tries, losses, downtime;
};

struct connection_totals {
	uint64_t count;
	struct table peers;
};

struct peer_row *peer_row_of(struct origin *origin, const struct route *route);

/* Fills in what only the outputs need, before the life is retired. */
void connection_dress(struct connection *connection, bool is_lost);

extern const struct life_class connection_class;
extern const struct figure connection_figures[];
void connection_add_totals(void *sum, const void *other);
void connection_release_totals(void *totals);
void connection_summarise(const void *totals, bool lost, struct rows *rows);
