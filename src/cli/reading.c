#include "cli/reading.h"

#include <sched.h>

#include "base/progress.h"
#include "base/thread.h"

/* Each has a few descriptors and some megabytes of buffers. */
enum { MOST_READERS = 64 };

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
	struct reader *readers;
	size_t reader_count;
	uint64_t size; /* of all inputs */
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

static int read_one(struct reader *reader, size_t index, struct dispatch *dispatch)
{
	struct pipeline *pipeline = reader->reading->pipeline;
	const struct inputs *inputs = pipeline->inputs;
	struct source *source =
		inputs_open(inputs, index, dispatch_selector(dispatch), &reader->error);

	if (!source)
		return -1;
	source->trace.index = (unsigned)index;
	reader->source = pipeline->done.items[index] = source;

	struct origin *origin = pipeline->job->origins.items[index] =
		origin_new(reader->analysis, &source->trace);

	dispatch_attach(dispatch, origin);
	if (reading_feed(source, origin, NULL, &reader->error)) {
		if (!inputs->is_lenient)
			return -1;
		source_give_up(source, &reader->error);
	}
	dispatch_finish(dispatch);
	/* A recording that is alone answers from memory. */
	if (reader->analysis->has_several_recordings) {
		origin_finish(origin);
		origin_reduce(origin);
		source_rest(source, inputs_reopener(inputs));
	}
	reader->source = NULL;
	reader->reading->size_done += inputs->list.items[index].size;
	return 0;
}

static void *read_some(void *context)
{
	struct reader *reader = context;
	struct reading *reading = reader->reading;
	size_t count = reading->pipeline->inputs->list.count;

	for (size_t index; (index = reading->next++) < count;) {
		struct dispatch *dispatch = dispatch_new();

		if (read_one(reader, index, dispatch)) {
			reader->failed_at = index;
			reading->next = count;
		}
		dispatch_free(dispatch);
	}
	return NULL;
}

/* A view that follows along wants the recordings one after another. */
static size_t count_readers(const struct pipeline *pipeline)
{
	const struct observer *observer = &pipeline->job->analysis.observer;
	cpu_set_t cpus;

	if (observer->life || observer->gap || observer->event_done ||
	    sched_getaffinity(0, sizeof(cpus), &cpus))
		return 1;
	return (size_t)min_u64(min_u64((uint64_t)CPU_COUNT(&cpus), MOST_READERS),
			       pipeline->inputs->list.count);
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
		analysis_dismiss(&reading->readers[i].aide);
	return first->failed_at == SIZE_MAX ? NULL : first;
}

int reading_of_all(struct pipeline *pipeline, struct error *error)
{
	struct reading reading = { .pipeline = pipeline, .reader_count = count_readers(pipeline) };

	for (size_t i = 0; i < pipeline->inputs->list.count; i++) {
		reading.size += pipeline->inputs->list.items[i].size;
		*vector_push(&pipeline->job->origins) = NULL;
		*vector_push(&pipeline->done) = NULL;
	}
	reading.readers = xcalloc(reading.reader_count, sizeof(*reading.readers));
	progress_start(measure, &reading);
	start_readers(&reading);
	read_some(reading.readers);

	const struct reader *failed = gather_readers(&reading);

	progress_stop();
	if (failed)
		*error = failed->error;
	free(reading.readers);
	return failed ? -1 : 0;
}
