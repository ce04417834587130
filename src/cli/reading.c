#include "cli/reading.h"

#include <sched.h>

#include "base/progress.h"
#include "base/thread.h"
#include "job/questions.h"
#include "trace/conveyor.h"

/* Each has a few descriptors and some megabytes of buffers. */
enum { MOST_READERS = 64 };

/* A recording that has given this many events is likely to repay more threads. */
enum { EVENTS_BEFORE_CONVEYOR = 16384 };

struct reader {
	struct reading *reading;
	struct analysis *analysis, aide;
	pthread_t thread;
	bool has_thread;
	const struct source *_Atomic source; /* for the progress bar, which sources outlast */
	size_t failed_at;		     /* SIZE_MAX until an input fails */
	struct error error;
};

struct reading {
	struct pipeline *pipeline;
	enum turn turn; /* TURNS for the first reading */
	VECTOR(size_t) inputs;
	struct source **sources; /* for each of those, among the pipeline's */
	struct reader *readers;
	size_t reader_count;
	unsigned cores_each;
	uint64_t size; /* of them all */
	_Atomic uint64_t size_done;
	_Atomic size_t next;
};

static struct progress measure(const void *context)
{
	const struct reading *reading = context;
	const struct inputs *inputs = reading->pipeline->inputs;
	struct progress sum = { reading->size_done, reading->size };

	for (size_t i = 0; i < reading->reader_count; i++) {
		const struct source *source = reading->readers[i].source;

		if (!source)
			continue;
		if (!source->bytes_total && inputs->list.count == 1)
			return (struct progress){ source->bytes_done, 0 };
		sum.done += source->bytes_done;
		sum.total += source->bytes_total - inputs->list.items[source->trace.index].size;
	}
	return sum;
}

static ALWAYS_INLINE int feed_parcels(const struct parcels *parcels, struct origin *origin,
				      struct recall *recall, struct trace *trace,
				      struct error *error)
{
	for (const struct parcel *it = parcels->items, *end = it + parcels->count; it < end; it++) {
		enum parcel_kind kind = parcel_open(it, trace);

		if (likely(kind == PARCEL_EVENT)) {
			if (recall)
				recall_answer_before(recall, it->event.time);
			dispatch_unpacked(&it->event, parcel_unpacked(parcels, it));
			if (unlikely(origin->is_past_limit))
				return origin_refuse(origin, error);
		} else if (kind == PARCEL_GAP) {
			origin_gap(origin, parcel_gap(it));
		}
	}
	if (parcels->failure)
		*error = *parcels->failure;
	return parcels->failure ? -1 : 0;
}

static ALWAYS_INLINE int feed_by_conveyor(struct conveyor *conveyor, struct origin *origin,
					  struct recall *recall, struct trace *trace,
					  struct error *error)
{
	const struct parcels *parcels;
	int status = 0;

	while (!status && (parcels = conveyor_next(conveyor)))
		status = feed_parcels(parcels, origin, recall, trace, error);
	conveyor_free(conveyor);
	return status;
}

/* `recall` is NULL in a first reading. */
static ALWAYS_INLINE int feed(struct reader *reader, struct source *source, struct origin *origin,
			      struct recall *recall)
{
	struct conveyor *conveyor;

	for (uint64_t given = 0;; given++) {
		if (unlikely(given == EVENTS_BEFORE_CONVEYOR) &&
		    (conveyor = conveyor_start(source, reader->reading->cores_each)))
			return feed_by_conveyor(conveyor, origin, recall, &source->trace,
						&reader->error);

		enum source_status status = source->next(source, &reader->error);

		if (likely(status == SOURCE_EVENT)) {
			if (recall)
				recall_answer_before(recall, source->event.time);
			dispatch_event(&source->event);
			if (unlikely(origin->is_past_limit))
				return origin_refuse(origin, &reader->error);
		} else if (status == SOURCE_GAP) {
			origin_gap(origin, &source->gap);
		} else {
			return status == SOURCE_FAILED ? -1 : 0;
		}
	}
}

static int read_first(struct reader *reader, struct source *source, struct dispatch *dispatch)
{
	struct pipeline *pipeline = reader->reading->pipeline;
	struct origin *origin = origin_new(reader->analysis, &source->trace);

	pipeline->job->origins.items[source->trace.index] = origin;
	origin->limits = &pipeline->inputs->limits;
	dispatch_attach(dispatch, origin);
	if (feed(reader, source, origin, NULL)) {
		if (!pipeline->inputs->is_lenient || origin->is_past_limit)
			return -1;
		source_give_up(source, &reader->error);
	}
	dispatch_finish(dispatch);
	/* A recording that is alone answers from memory. */
	if (reader->analysis->has_several_recordings) {
		origin_finish(origin);
		origin_reduce(origin);
		source_rest(source, inputs_reopener(pipeline->inputs));
	}
	return 0;
}

static int read_again(struct reader *reader, struct source *source, struct dispatch *dispatch)
{
	struct pipeline *pipeline = reader->reading->pipeline;
	struct recall recall = recall_begin(pipeline->job, reader->analysis, &source->trace,
					    reader->reading->turn);

	dispatch_attach(dispatch, recall.origin);

	int status = feed(reader, source, recall.origin, &recall);

	/* That is where the first reading gave up too. */
	if (pipeline->inputs->is_lenient)
		status = 0;
	/* It may have grown, if its recorder still runs. */
	if (!status && source->trace.first_time != recall.summary->trace->first_time)
		status = error_set(
			&reader->error,
			"%s: another recording took its place while it was read; try again",
			source->trace.name);
	recall_end(&recall);
	source_rest(source, inputs_reopener(pipeline->inputs));
	return status;
}

static int read_one(struct reader *reader, size_t at, struct dispatch *dispatch)
{
	struct reading *reading = reader->reading;
	const struct inputs *inputs = reading->pipeline->inputs;
	size_t index = reading->inputs.items[at];
	struct source *source =
		inputs_open(inputs, index, dispatch_selector(dispatch), &reader->error);

	if (!source)
		return -1;
	source->trace.index = (unsigned)index;
	reader->source = reading->sources[at] = source;

	int status = (reading->turn == TURNS ? read_first : read_again)(reader, source, dispatch);

	reader->source = NULL;
	reading->size_done += inputs->list.items[index].size;
	return status;
}

static void *read_some(void *context)
{
	struct reader *reader = context;
	struct reading *reading = reader->reading;

	for (size_t at; (at = reading->next++) < reading->inputs.count;) {
		struct dispatch *dispatch = dispatch_new();

		if (read_one(reader, at, dispatch)) {
			reader->failed_at = at;
			reading->next = reading->inputs.count;
		}
		dispatch_free(dispatch);
	}
	return NULL;
}

static unsigned count_cores(void)
{
	cpu_set_t cpus;

	return sched_getaffinity(0, sizeof(cpus), &cpus) ? 1 : (unsigned)CPU_COUNT(&cpus);
}

/* A view that follows along wants the recordings one after another. It sees only the first reading.
 */
static size_t count_readers(const struct reading *reading, unsigned cores)
{
	const struct observer *observer = &reading->pipeline->job->analysis.observer;
	bool is_followed =
		reading->turn == TURNS && (observer->life || observer->gap || observer->event_done);

	if (is_followed || reading->turn == TURN_OF_QUESTIONS)
		return 1;
	return (size_t)min_u64(min_u64(cores, MOST_READERS), reading->inputs.count);
}

static void start_readers(struct reading *reading)
{
	struct analysis *analysis = &reading->pipeline->job->analysis;

	for (size_t i = 0; i < reading->reader_count; i++) {
		struct reader *reader = &reading->readers[i];

		reader->reading = reading;
		reader->failed_at = SIZE_MAX;
		reader->analysis = reading->reader_count > 1 ? &reader->aide : analysis;
		if (reading->reader_count > 1)
			analysis_init_aide(&reader->aide, analysis);
		reader->has_thread = i && thread_start(&reader->thread, read_some, reader);
	}
}

/* Gives the one that failed at the earliest input, if any did. */
static const struct reader *gather_readers(struct reading *reading)
{
	struct job *job = reading->pipeline->job;
	const struct reader *first = reading->readers;

	for (size_t i = 0; i < reading->reader_count; i++) {
		if (reading->readers[i].has_thread)
			pthread_join(reading->readers[i].thread, NULL);
		if (reading->readers[i].failed_at < first->failed_at)
			first = &reading->readers[i];
	}
	for (size_t i = 0; i < job->origins.count; i++)
		if (job->origins.items[i])
			origin_hand_over(job->origins.items[i], &job->analysis);
	for (size_t i = 0; reading->reader_count > 1 && i < reading->reader_count; i++)
		analysis_dismiss(&reading->readers[i].aide, reading->turn == TURNS);
	return first->failed_at == SIZE_MAX ? NULL : first;
}

static int read_all(struct reading *reading, struct error *error)
{
	struct pipeline *pipeline = reading->pipeline;
	unsigned cores = count_cores();

	for (size_t i = 0; i < reading->inputs.count; i++) {
		reading->size += pipeline->inputs->list.items[reading->inputs.items[i]].size;
		*vector_push(&pipeline->done) = NULL;
	}
	reading->sources = &pipeline->done.items[pipeline->done.count - reading->inputs.count];
	reading->reader_count = count_readers(reading, cores);
	reading->cores_each = cores / (unsigned)max_u64(reading->reader_count, 1);
	reading->readers = xcalloc(reading->reader_count, sizeof(*reading->readers));
	progress_start(measure, reading);
	start_readers(reading);
	read_some(reading->readers);

	const struct reader *failed = gather_readers(reading);

	progress_stop();
	if (failed)
		*error = failed->error;
	free(reading->readers);
	free(reading->inputs.items);
	return failed ? -1 : 0;
}

int reading_of_all(struct pipeline *pipeline, struct error *error)
{
	struct reading reading = { .pipeline = pipeline, .turn = TURNS };

	for (size_t i = 0; i < pipeline->inputs->list.count; i++) {
		*vector_push(&reading.inputs) = i;
		*vector_push(&pipeline->job->origins) = NULL;
	}
	return read_all(&reading, error);
}

int reading_again(struct pipeline *pipeline, struct error *error)
{
	for (enum turn turn = 0; turn < TURNS; turn++) {
		struct reading reading = { .pipeline = pipeline, .turn = turn };

		for (size_t i = 0; i < pipeline->job->origins.count; i++)
			if (questions_want(pipeline->job, i, turn))
				*vector_push(&reading.inputs) = i;
		if (reading.inputs.count && read_all(&reading, error))
			return -1;
	}
	return 0;
}
