#include "model/log/log.h"

#include "model/log/outage.h"

enum {
	MOST_RECENT = 256,
	MOST_INCIDENTS = 1 << 14, /* past this, they are no longer told apart by who had them */
	MOST_HOSTS = 1 << 16,
	REPEATS_QUOTED = 3,
	KERNEL_LINES_APART = 64,
};

static struct log_host *host_of(struct log_state *model, const struct log_fact *fact)
{
	struct log_host *host = map_get(&model->hosts, fact->of[LOG_HOST], 0);

	if (!host && log_has(fact, LOG_HOST) && model->hosts.count < MOST_HOSTS) {
		host = xcalloc(1, sizeof(*host));
		host->name = log_text(fact, LOG_HOST);
		map_put(&model->hosts, fact->of[LOG_HOST], 0, host);
	}
	return host;
}

void log_host_seen(struct origin *origin, const struct log_fact *fact)
{
	static const enum log_field names[] = { LOG_HOST, LOG_ADDRESS, LOG_OWN_GID };
	struct log_state *model = log_in(origin);
	struct log_host *host = host_of(model, fact);

	if (host && !host->device)
		host->device = log_text(fact, LOG_DEVICE);
	for (size_t i = 0; host && i < ARRAY_SIZE(names); i++)
		if (log_has(fact, names[i]) && model->host_names.count < 4 * (size_t)MOST_HOSTS)
			map_put(&model->host_names, fact->of[names[i]], 0, host);
}

static void count_in(struct incident *sum, const struct incident *incident, uint64_t most_quoted)
{
	if (!sum->count) {
		*sum = *incident;
		sum->count = 0;
		sum->evidence = (struct evidence){ 0 };
	}
	if (sum->count++ < most_quoted)
		evidence_append(&sum->evidence, &incident->evidence);
}

static void count_complaint(struct incident *sum, const struct incident *incident)
{
	struct log_host *host = host_of(log_in(incident->origin), &incident->fact);

	if (host)
		host->has_complained = true;
	count_in(sum, incident, 1);
}

void log_complaint(struct origin *origin, const struct log_fact *fact, const struct event *event)
{
	struct incident complaint = {
		.fact = *fact, .origin = origin, .time = event->time, .line = event->line
	};

	evidence_add(&complaint.evidence, event, "");
	log_host_seen(origin, fact);
	count_complaint(&log_in(origin)->complaints, &complaint);
	evidence_free(&complaint.evidence);
}

void log_file_away(struct origin *origin, const struct incident *incident)
{
	struct log_state *model = log_in(origin);
	const struct log_fact *fact = &incident->fact;
	const uint64_t what[] = { fact->kind, fact->is_kernels,
				  min_u64(fact->of[LOG_STATUS], UINT8_MAX),
				  fact->of[LOG_ASYNC_TYPE], incident->end };
	const uint64_t whose[] = { fact->of[LOG_HOST],	   fact->of[LOG_PID],
				   fact->of[LOG_RANK],	   fact->of[LOG_CLIENT],
				   fact->of[LOG_PEER],	   fact->of[LOG_PEER_GID],
				   fact->of[LOG_PEER_LID], fact->of[LOG_VENDOR_CODE],
				   fact->of[LOG_CALL],	   fact->of[LOG_ERRNO],
				   fact->of[LOG_TO_STATE] };
	uint64_t kind = hash_bytes(what, sizeof(what)), owner = hash_bytes(whose, sizeof(whose));

	log_host_seen(origin, fact);
	if (incident_has_status(incident, WC_FLUSH)) {
		count_complaint(&model->flushes, incident);
		return;
	}
	if (model->incidents.count >= MOST_INCIDENTS && !map_get(&model->by_likeness, kind, owner))
		owner = 0;

	struct incident *sum = map_get(&model->by_likeness, kind, owner);

	if (!sum) {
		*vector_push(&model->incidents) = sum = xcalloc(1, sizeof(*sum));
		map_put(&model->by_likeness, kind, owner, sum);
	}
	count_in(sum, incident, REPEATS_QUOTED);
	/* It counts the failures of others too, so it must not blame the peer of the first. */
	if (!owner) {
		log_unset(&sum->fact, LOG_PEER);
		log_unset(&sum->fact, LOG_PEER_GID);
		log_unset(&sum->fact, LOG_PEER_LID);
	}
}

static bool contradict(const struct log_fact *a, const struct log_fact *b)
{
	static const enum log_field identity[] = { LOG_STATUS, LOG_VENDOR_CODE, LOG_QPN,
						   LOG_HOST,   LOG_PID,		LOG_DEVICE,
						   LOG_PEER,   LOG_CALL,	LOG_ERRNO };
	/* Under one tag, syslog and a program in a container may differ on the host's name. */
	bool has_one_tag = a->tag && a->tag == b->tag;

	for (size_t i = 0; i < ARRAY_SIZE(identity); i++)
		if (!(has_one_tag && identity[i] == LOG_HOST) && log_has(a, identity[i]) &&
		    log_has(b, identity[i]) && a->of[identity[i]] != b->of[identity[i]])
			return true;
	return a->tag && b->tag && a->tag != b->tag;
}

/* The kernel prints the lines of one failure at once. A program's may be far apart in a log. */
static bool is_near(const struct incident *incident, const struct event *event)
{
	if (!incident->fact.is_kernels)
		return true;
	if (incident->time && event->time)
		return elapsed(incident->time, event->time) <= NS_PER_S &&
		       elapsed(event->time, incident->time) <= NS_PER_S;
	return elapsed(incident->line, event->line) <= KERNEL_LINES_APART;
}

static bool fits(const struct incident *incident, const struct log_fact *fact,
		 const struct event *event)
{
	const struct log_fact *told = &incident->fact;

	return !(told->parts & fact->parts) && told->kind == fact->kind &&
	       told->is_kernels == fact->is_kernels &&
	       (told->parts == PART_DUMP || fact->parts == PART_DUMP ||
		!strcmp(told->program, fact->program)) &&
	       (fact->parts != PART_SEQUEL || told->parts & PART_STATUS) &&
	       !contradict(told, fact) && is_near(incident, event);
}

static bool is_recent(const struct log_state *model, uint64_t serial)
{
	return serial && model->opened - serial < model->recent.count;
}

static struct incident *recent_at(const struct log_state *model, uint64_t serial)
{
	return &model->recent.items[(serial - 1) % MOST_RECENT];
}

struct log_fact *log_recent(const struct origin *origin, uint64_t serial)
{
	return is_recent(log_in(origin), serial) ? &recent_at(log_in(origin), serial)->fact : NULL;
}

static void join(struct log_fact *told, const struct log_fact *fact)
{
	if (told->parts == PART_DUMP)
		told->program = fact->program;
	/* The NIC's own word for the request is better than the program's. */
	if (fact->parts == PART_DUMP)
		log_set_text(told, LOG_WORK, log_text(fact, LOG_WORK));
	log_fill_in(told, fact);
	told->parts |= fact->parts;
	told->tag = told->tag ? told->tag : fact->tag;
	told->is_on_mlx5 |= fact->is_on_mlx5;
	told->went_on |= fact->went_on;
}

static struct incident *open_incident(struct origin *origin, const struct log_fact *fact,
				      const struct event *event)
{
	struct log_state *model = log_in(origin);

	if (model->opened < MOST_RECENT)
		*vector_push(&model->recent) = (struct incident){ 0 };

	struct incident *incident = recent_at(model, ++model->opened);

	if (model->opened > MOST_RECENT)
		log_file_away(origin, incident);
	evidence_clear(&incident->evidence);
	*incident = (struct incident){ .fact = *fact,
				       .origin = origin,
				       .time = event->time,
				       .line = event->line,
				       .evidence = incident->evidence };
	return incident;
}

uint64_t log_failure(struct origin *origin, const struct log_fact *fact,
		     const struct evidence *lines)
{
	struct log_state *model = log_in(origin);
	uint64_t serial = model->opened;
	struct incident *incident;
	struct exhibit first;

	evidence_next(lines, &(size_t){ 0 }, &first);
	while (is_recent(model, serial) && !fits(recent_at(model, serial), fact, &first.event))
		serial--;
	if (is_recent(model, serial)) {
		incident = recent_at(model, serial);
		join(&incident->fact, fact);
	} else if (fact->parts == PART_SEQUEL) {
		return 0;
	} else {
		incident = open_incident(origin, fact, &first.event);
		serial = model->opened;
	}
	evidence_append(&incident->evidence, lines);
	return serial;
}

static void finish(struct origin *origin)
{
	struct log_state *model = log_in(origin);

	for (uint64_t serial = model->opened - model->recent.count; serial++ < model->opened;) {
		struct incident *incident = recent_at(model, serial);

		log_file_away(origin, incident);
		evidence_free(&incident->evidence);
	}
	free(model->recent.items);
	memset(&model->recent, 0, sizeof(model->recent));
	outages_finish(origin);
}

static void release(struct origin *origin)
{
	struct log_state *model = log_in(origin);

	for (size_t i = 0; i < model->recent.count; i++)
		evidence_free(&model->recent.items[i].evidence);
	for (size_t i = 0; i < model->incidents.count; i++) {
		evidence_free(&model->incidents.items[i]->evidence);
		free(model->incidents.items[i]);
	}
	free(model->recent.items);
	free(model->incidents.items);
	evidence_free(&model->flushes.evidence);
	evidence_free(&model->complaints.evidence);
	map_free(&model->by_likeness, NULL);
	map_free(&model->host_names, NULL);
	map_free(&model->hosts, free);
	outages_release(origin);
}

/* Only a log has any state, as a job may have thousands of recordings. */
static void init(struct origin *origin)
{
	if (origin->trace->is_log)
		origin->state[MODEL_log] = xcalloc(1, sizeof(struct log_state));
}

static void finish_if_log(struct origin *origin)
{
	if (log_in(origin))
		finish(origin);
}

const struct model log_model = {
	.init = init,
	.finish = finish_if_log,
	.reduce = model_keeps_all,
	.release = release,
};
