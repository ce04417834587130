#include "job/log/cases.h"

#include "base/units.h"
#include "job/log/timeouts.h"

/* Anything earlier is the time since a boot, or a date with no year. */
#define REAL_TIMES_START (1000000000 * NS_PER_S)

bool log_comes_before(const struct log_cases *cases, const struct incident *a,
		      const struct incident *b)
{
	if (cases->has_real_times && a->time && b->time && a->time != b->time)
		return a->time < b->time;
	if (a->origin != b->origin)
		return a->origin->trace->index < b->origin->trace->index;
	return a->line < b->line;
}

static int compare_incidents(const void *left, const void *right, void *cases)
{
	const struct incident *const *a = left, *const *b = right;

	return log_comes_before(cases, *b, *a) - log_comes_before(cases, *a, *b);
}

const char *log_peer_name(const struct log_cases *cases, const struct log_fact *fact)
{
	if (log_has(fact, LOG_PEER) || !log_has(fact, LOG_PEER_LID))
		return log_text(fact, log_has(fact, LOG_PEER) ? LOG_PEER : LOG_PEER_GID);
	return analysis_intern(cases->analysis,
			       span_of(show_as("LID %u", log_u32(fact, LOG_PEER_LID)).text));
}

struct node *log_own_node(const struct log_cases *cases, const struct log_fact *fact)
{
	return map_get(&cases->nodes, fact->of[LOG_HOST], 0);
}

struct node *log_peer_node(const struct log_cases *cases, const struct log_fact *fact)
{
	struct node *node = map_get(&cases->by_address, (uintptr_t)log_peer_name(cases, fact), 0);
	struct node *by_gid = map_get(&cases->by_address, fact->of[LOG_PEER_GID], 0);

	return by_gid && by_gid->is_host ? by_gid : node;
}

static struct node *add_node(struct log_cases *cases, const char *name)
{
	struct node *node = map_get(&cases->nodes, (uintptr_t)name, 0);

	if (!node) {
		map_put(&cases->nodes, (uintptr_t)name, 0, node = xcalloc(1, sizeof(*node)));
		map_put(&cases->by_address, (uintptr_t)name, 0, node);
		node->name = name;
	}
	return node;
}

static void add_hosts(struct log_cases *cases, const struct log_state *log)
{
	for (size_t i = 0; i < log->host_names.capacity; i++) {
		const struct map_slot *slot = &log->host_names.slots[i];
		const struct log_host *host = slot->value;

		if (!host)
			continue;

		struct node *node = add_node(cases, host->name);

		node->is_host = true;
		cases->has_addresses |= slot->a != (uintptr_t)host->name;
		node->has_complained |= host->has_complained;
		node->device = node->device ? node->device : host->device;
		map_put(&cases->by_address, slot->a, 0, node);
	}
}

static void add_tally(const struct incident *sum, const struct incident **first, uint64_t *count)
{
	if (sum->count && !*first)
		*first = sum;
	*count += sum->count;
}

static void gather(struct log_cases *cases, const struct log_state *log)
{
	add_hosts(cases, log);
	add_tally(&log->flushes, &cases->first_flush, &cases->flushes);
	add_tally(&log->complaints, &cases->first_complaint, &cases->complaints);
	for (size_t i = 0; i < log->incidents.count; i++) {
		*vector_push(&cases->incidents) = log->incidents.items[i];
		cases->has_real_times &= log->incidents.items[i]->time >= REAL_TIMES_START;
	}
}

struct log_case *log_case_join(struct log_cases *cases, uint64_t what, uint64_t blame,
			       const struct incident *incident)
{
	struct log_case *found = map_get(&cases->by_blame, what, blame);

	if (!found) {
		*vector_push(&cases->list) = found = xcalloc(1, sizeof(*found));
		map_put(&cases->by_blame, what, blame, found);
		found->lead = incident;
	}
	*vector_push(&found->members) = incident;
	found->count += incident->count;
	return found;
}

/* The ranks of a job run one program, so a local failure has the same cause on every host. */
static struct log_case *join_its_like(struct log_cases *cases, const struct incident *incident)
{
	const struct log_fact *fact = &incident->fact;
	bool is_remote = fact->kind == LOG_COMPLETION &&
			 fact->of[LOG_STATUS] >= WC_REMOTE_INVALID &&
			 fact->of[LOG_STATUS] <= WC_RNR_RETRY_EXCEEDED;
	bool is_of_host = fact->is_kernels || fact->kind == LOG_ASYNC;
	const uint64_t what[] = { fact->kind,
				  fact->is_kernels,
				  incident->end,
				  log_gid_is_empty(fact),
				  fact->of[LOG_STATUS],
				  fact->of[LOG_VENDOR_CODE],
				  fact->of[LOG_CALL],
				  fact->of[LOG_ERRNO],
				  fact->of[LOG_TO_STATE],
				  fact->of[LOG_ASYNC_TYPE] };
	const uint64_t blame[] = { is_remote ? (uintptr_t)log_peer_node(cases, fact) : 0,
				   is_of_host ? fact->of[LOG_HOST] : 0, fact->of[LOG_CLIENT] };

	return log_case_join(cases, hash_bytes(what, sizeof(what)),
			     hash_bytes(blame, sizeof(blame)), incident);
}

static bool is_programs_timeout(const struct incident *incident)
{
	return incident_has_status(incident, WC_RETRY_EXCEEDED) && !incident->fact.is_kernels;
}

/* Such an event is how the other end learns of a request that it refused. */
static bool is_qp_event(const struct incident *incident)
{
	uint64_t type = incident->fact.of[LOG_ASYNC_TYPE];

	return incident->fact.kind == LOG_ASYNC && type >= ASYNC_QP_FATAL &&
	       type <= ASYNC_QP_ACCESS_ERR;
}

static bool lacks_status(const struct incident *incident)
{
	return incident->fact.kind == LOG_COMPLETION && !log_has(&incident->fact, LOG_STATUS);
}

static void take_failure(struct log_cases *cases, const struct incident *incident)
{
	struct log_case *own = join_its_like(cases, incident);
	struct node *node = log_own_node(cases, &incident->fact);

	if (node && incident_is_port_error(incident)) {
		node->port_error = node->port_error ? node->port_error : incident;
		return;
	}
	if (node && !node->failure)
		node->failure = incident;
	/* A program may well outlive a refused call. */
	if (node && !node->fatal && !incident->fact.is_kernels && !incident->fact.went_on &&
	    incident->fact.kind != LOG_REFUSAL)
		node->fatal = own;
}

/* The status of the receive that makes its sender's request fail so; or 0. */
static uint32_t status_at_receiver(const struct incident *incident)
{
	if (incident_has_status(incident, WC_REMOTE_OPERATION))
		return WC_LOCAL_PROTECTION;
	return incident_has_status(incident, WC_REMOTE_INVALID) ? WC_LOCAL_LENGTH : 0;
}

static void take_refusal(struct log_cases *cases, const struct incident *refusal)
{
	const struct node *own = log_own_node(cases, &refusal->fact);
	const struct node *peer = log_peer_node(cases, &refusal->fact);
	const struct incident *theirs = peer && peer->fatal ? peer->failure : NULL;

	if (!own || !theirs || !incident_has_status(theirs, status_at_receiver(refusal)) ||
	    log_peer_node(cases, &theirs->fact) != own)
		take_failure(cases, refusal);
	else if (!peer->fatal->first_refusal)
		peer->fatal->first_refusal = refusal;
}

static struct log_case *first_failed_request(const struct log_cases *cases)
{
	for (size_t i = 0; i < cases->list.count; i++)
		if (cases->list.items[i]->lead->fact.kind == LOG_COMPLETION &&
		    !cases->list.items[i]->lead->fact.is_kernels)
			return cases->list.items[i];
	return NULL;
}

static int compare_cases(const void *left, const void *right, void *cases)
{
	const struct log_case *const *a = left, *const *b = right;

	return compare_incidents(&(*a)->lead, &(*b)->lead, cases);
}

static void sort_out(struct log_cases *cases)
{
	const struct incident *const *all = cases->incidents.items;
	struct incidents timeouts = { 0 };
	bool has_status = false;

	for (size_t i = 0; i < cases->incidents.count; i++) {
		const char *peer = log_peer_name(cases, &all[i]->fact);

		if (peer && !log_peer_node(cases, &all[i]->fact))
			add_node(cases, peer);
		has_status |= log_has(&all[i]->fact, LOG_STATUS);
	}
	for (size_t i = 0; i < cases->incidents.count; i++) {
		if (is_programs_timeout(all[i]))
			*vector_push(&timeouts.list) = all[i];
		/* A stray part of a message is only worth telling of if no whole one is there. */
		else if (!is_qp_event(all[i]) && !(has_status && lacks_status(all[i])) &&
			 !status_at_receiver(all[i]))
			take_failure(cases, all[i]);
	}
	for (size_t i = 0; i < cases->incidents.count; i++)
		if (status_at_receiver(all[i]))
			take_refusal(cases, all[i]);

	struct log_case *refused = first_failed_request(cases);

	for (size_t i = 0; i < cases->incidents.count; i++) {
		if (is_qp_event(all[i]) && !refused)
			take_failure(cases, all[i]);
		else if (is_qp_event(all[i]) && !refused->first_async)
			refused->first_async = all[i];
	}
	timeouts_blame(cases, &timeouts);
	free(timeouts.list.items);
}

void log_cases_build(struct log_cases *cases, struct origin *const *origins, size_t count)
{
	*cases = (struct log_cases){ .analysis = origins[0]->analysis, .has_real_times = true };
	for (size_t i = 0; i < count; i++)
		if (origins[i]->trace->is_log)
			gather(cases, log_in(origins[i]));
	if (!cases->incidents.count)
		return;
	qsort_r(cases->incidents.items, cases->incidents.count, sizeof(struct incident *),
		compare_incidents, cases);
	sort_out(cases);
	qsort_r(cases->list.items, cases->list.count, sizeof(struct log_case *), compare_cases,
		cases);
}

void log_cases_free(struct log_cases *cases)
{
	for (size_t i = 0; i < cases->list.count; i++) {
		free(cases->list.items[i]->members.items);
		free(cases->list.items[i]);
	}
	free(cases->list.items);
	free(cases->incidents.items);
	map_free(&cases->by_blame, NULL);
	map_free(&cases->by_address, NULL);
	map_free(&cases->timed_out_on, NULL);
	map_free(&cases->nodes, free);
}
