#include "job/questions.h"

#include "model/completion/foreign_key.h"
#include "model/qp/empty_queue.h"
#include "model/region/hole.h"
#include "model/region/user_keys.h"
#include "model/request/keys.h"
#include "model/request/stall.h"

/* Of a peer's earlier recordings, only the last few are asked, and only for the first requests. */
enum { FORMER_RUNS = 4, MOST_FORMER_SEARCHES = 1024 };

struct question {
	uint64_t time; /* on the clock of the recording that is asked */
	size_t order;
	void (*answer)(const struct question *question, const struct recall *recall);
	void *subject;
};

/*
 * Requests that succeeded are too many to be questions. So one reading keeps the regions that
 * had holes, and another reads their peers' requests against those.
 */
struct docket {
	VECTOR(struct question) questions;
	bool is_asked_for_holes;
	bool has_successes_to_check;
	struct origin *reading; /* answers point into it */
};

struct questions {
	struct docket *dockets; /* one for each recording */
	size_t count;
	size_t former_searches;
	void *unused_totals[MODEL_COUNT];
};

static void answer_key(const struct question *question, const struct recall *recall)
{
	struct request *request = question->subject;
	const uint64_t times[] = { their_time(request->peer.clock, request->fact.posted),
				   question->time };
	struct user_region_state *regions = user_region_in(recall->origin);

	request->peer.regions = recall->origin;
	for (size_t i = 0; i < ARRAY_SIZE(times); i++) {
		struct user_region *last = user_keys_keep(regions, request->peer.qp->setup.device,
							  KEY_REMOTE, request->fact.rkey, times[i]);

		user_keys_keep_meant(regions, last, KEY_REMOTE, request->fact.remote_address);
	}
}

/* The latest recording that had the key is the one. */
static void answer_former_key(const struct question *question, const struct recall *recall)
{
	struct request *request = question->subject;
	struct user_region_state *regions = user_region_in(recall->origin);
	const char *device = request->peer.qp->setup.device;
	const struct user_region *region =
		user_keys_find(regions, device, KEY_REMOTE, request->fact.rkey, UINT64_MAX);

	if (!region || !region->ended_at ||
	    (request->former &&
	     request->former->trace->last_time > recall->summary->trace->last_time))
		return;
	user_keys_keep(regions, device, KEY_REMOTE, request->fact.rkey, UINT64_MAX);
	request->former = recall->summary;
	request->former_regions = recall->origin;
}

static void answer_stall(const struct question *question, const struct recall *recall)
{
	request_measure_stall(question->subject, recall->origin);
}

static void answer_foreign_key(const struct question *question, const struct recall *recall)
{
	foreign_key_look_in(question->subject, recall->origin, recall->summary->trace);
}

static void ask(struct questions *questions, const struct origin *whom, struct question question)
{
	struct docket *docket = &questions->dockets[whom->trace->index];

	question.order = docket->questions.count;
	*vector_push(&docket->questions) = question;
}

static void ask_peer(struct questions *questions, struct request *request,
		     void (*answer)(const struct question *, const struct recall *))
{
	struct clock_gap clock = request->peer.clock;

	ask(questions, request->peer.qp->origin,
	    (struct question){ .time = their_time(clock, request->time) + clock.skew,
			       .answer = answer,
			       .subject = request });
}

/* NULL unless its summary lacks the answers. */
static const struct origin *far_origin(const struct request *request)
{
	const struct origin *origin = request->peer.is_from_index ? request->peer.qp->origin : NULL;

	return origin && origin->analysis->has_several_recordings ? origin : NULL;
}

/* A key may be from before its owner was restarted, under a `run` of its own. */
static void ask_former_runs(struct questions *questions, const struct job *job,
			    struct request *request)
{
	const struct origin *peer = request->peer.qp->origin;
	uint64_t before = their_time(request->peer.clock, request->time) + request->peer.clock.skew;

	if (!peer->host.boot_id || questions->former_searches++ >= MOST_FORMER_SEARCHES)
		return;
	for (unsigned asked = 0; asked < FORMER_RUNS; asked++) {
		const struct origin *latest = NULL;

		for (size_t i = 0; i < job->origins.count; i++) {
			const struct origin *other = job->origins.items[i];

			if (other != peer && other->host.boot_id == peer->host.boot_id &&
			    other->trace->last_time < before &&
			    (!latest || other->trace->last_time > latest->trace->last_time))
				latest = other;
		}
		if (!latest)
			return;
		ask(questions, latest,
		    (struct question){
			    .time = UINT64_MAX, .answer = answer_former_key, .subject = request });
		before = latest->trace->last_time;
	}
}

/* A wait is too brief to be placed by another host's clock. */
static void ask_about_requests(struct questions *questions, const struct job *job,
			       const struct request_state *model)
{
	for (size_t i = 0; i < model->waiting.count; i++) {
		struct request *request = &model->waiting.items[i];
		const struct origin *far = far_origin(request);

		if (far && request_needs_remote_key(request))
			ask_peer(questions, request, answer_key);
		if (request->peer.qp && request_needs_remote_key(request))
			ask_former_runs(questions, job, request);
		if (far && request->is_unmeasured && !request->peer.clock.skew &&
		    empty_queue_in(far)->has_had_any)
			ask_peer(questions, request, answer_stall);
	}
	for (size_t i = 0; i < model->unchecked.count; i++) {
		struct request *request = &model->unchecked.items[i];
		const struct origin *far = far_origin(request);

		if (!far || request->peer.clock.skew == SKEW_UNKNOWN || !hole_in(far)->has_had_any)
			continue;
		questions->dockets[far->trace->index].is_asked_for_holes = true;
		questions->dockets[request->qp->origin->trace->index].has_successes_to_check = true;
	}
}

/* The kernel's events name no peer, so every recording of a client is asked. */
static void ask_about_foreign_keys(struct questions *questions, const struct job *job,
				   const struct origin *origin)
{
	const struct foreign_key_state *model = foreign_key_in(origin);

	for (size_t i = 0; model->waiting.count && i < job->origins.count; i++) {
		const struct origin *client = job->origins.items[i];

		if (client == origin || !(client->seen & (SEES_MAP | SEES_POST | SEES_UNMAP)))
			continue;
		for (size_t k = 0; k < model->waiting.count; k++) {
			struct foreign_key *failure = &model->waiting.items[k];

			ask(questions, client,
			    (struct question){ .time = their_time(clock_compare(origin, client),
								  failure->fact.time),
					       .answer = answer_foreign_key,
					       .subject = failure });
		}
	}
}

struct questions *questions_gather(struct job *job)
{
	struct questions *questions = xcalloc(1, sizeof(*questions));

	questions->count = job->origins.count;
	questions->dockets = xcalloc(questions->count, sizeof(*questions->dockets));
	totals_init(questions->unused_totals);
	for (size_t i = 0; i < job->origins.count; i++) {
		ask_about_requests(questions, job, request_in(job->origins.items[i]));
		ask_about_foreign_keys(questions, job, job->origins.items[i]);
	}
	return questions;
}

bool questions_want(const struct job *job, size_t recording, enum turn turn)
{
	const struct docket *docket = &job->questions->dockets[recording];

	if (turn == TURN_OF_SUCCESSES)
		return docket->has_successes_to_check;
	return docket->questions.count ? turn == TURN_OF_QUESTIONS
				       : turn == TURN_OF_HOLES && docket->is_asked_for_holes;
}

static int compare_questions(const void *left, const void *right)
{
	const struct question *a = left, *b = right;

	if (a->time != b->time)
		return a->time < b->time ? -1 : 1;
	return a->order < b->order ? -1 : 1;
}

static void begin_questions(struct recall *recall, struct docket *docket)
{
	if (docket->is_asked_for_holes)
		hole_keep_all(recall->origin);
	if (!docket->questions.count)
		return;
	qsort(docket->questions.items, docket->questions.count, sizeof(struct question),
	      compare_questions);
	recall->next = docket->questions.items;
	recall->end = recall->next + docket->questions.count;
}

static void begin_successes(struct recall *recall, const struct questions *questions)
{
	const struct request_state *model = request_in(recall->summary);

	request_in(recall->origin)->checks_for = recall->summary;
	for (size_t i = 0; i < model->unchecked.count; i++) {
		struct peer *peer = &model->unchecked.items[i].peer;
		const struct docket *far =
			peer->qp ? &questions->dockets[peer->qp->origin->trace->index] : NULL;

		if (far && far->is_asked_for_holes)
			peer->regions = far->reading;
		else
			peer->qp = NULL;
	}
}

struct recall recall_begin(struct job *job, struct analysis *analysis, struct trace *trace,
			   enum turn turn)
{
	static const struct observer nobody;
	struct recall recall = { .origin = origin_new(analysis, trace),
				 .summary = job->origins.items[trace->index],
				 .questions = job->questions,
				 .turn = turn };

	recall.origin->is_recalled = true;
	recall.origin->observer = &nobody;
	if (!analysis->principal)
		recall.origin->totals = job->questions->unused_totals;
	if (turn == TURN_OF_SUCCESSES)
		begin_successes(&recall, job->questions);
	else
		begin_questions(&recall, &job->questions->dockets[trace->index]);
	return recall;
}

void recall_answer_before(struct recall *recall, uint64_t time)
{
	for (; recall->next != recall->end && recall->next->time < time; recall->next++)
		recall->next->answer(recall->next, recall);
}

void recall_end(struct recall *recall)
{
	for (; recall->next != recall->end; recall->next++)
		recall->next->answer(recall->next, recall);
	origin_finish(recall->origin);
	origin_reduce(recall->origin);
	recall->origin->analysis = recall->summary->analysis;
	recall->origin->totals = recall->questions->unused_totals;
	if (recall->turn == TURN_OF_SUCCESSES)
		origin_free(recall->origin);
	else
		recall->questions->dockets[recall->summary->trace->index].reading = recall->origin;
}

void questions_free(struct questions *questions)
{
	if (!questions)
		return;
	for (size_t i = 0; i < questions->count; i++) {
		free(questions->dockets[i].questions.items);
		origin_free(questions->dockets[i].reading);
	}
	totals_free(questions->unused_totals);
	free(questions->dockets);
	free(questions);
}
