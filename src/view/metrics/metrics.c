/* Programs are written against these names: add freely, but never rename one. */
#include "view/metrics/metrics.h"

#include <inttypes.h>

#include "base/escape.h"
#include "trace/names.h"

enum { MAX_DEVICES = 64, MAX_LABEL_LENGTH = 200 };

/* Powers of two are where the histograms are exact: from about 1 us to about 69 s. */
enum { FIRST_BUCKET_BIT = 10, LAST_BUCKET_BIT = 36, BUCKET_STEP_BITS = 2 };

/* The holders with one set of labels, added up. */
struct group {
	char *labels;
	const struct process_facts *process;
	struct holder sum;
};

struct groups {
	const char *prefix; /* of their metrics' names */
	VECTOR(struct group) list;
	struct map by_labels; /* the index, plus one */
};

static void add_label(struct buf *out, const char *name, struct span value)
{
	struct buf safe = { 0 };

	value.length = min_u64(value.length, MAX_LABEL_LENGTH);
	escape_terminal(&safe, value);
	buf_addf(out, "%s%s=\"", out->length ? "," : "", name);
	for (size_t i = 0; i < safe.length; i++) {
		if (safe.data[i] == '"' || safe.data[i] == '\\')
			buf_addc(out, '\\');
		buf_addc(out, safe.data[i]);
	}
	buf_addc(out, '"');
	buf_free(&safe);
}

static struct group *find_group(const struct groups *groups, struct buf *labels)
{
	uintptr_t place = (uintptr_t)map_get(&groups->by_labels,
					     hash_bytes(buf_string(labels), labels->length), 0);

	return place ? &groups->list.items[place - 1] : NULL;
}

/* Holders with equal labels share a group. Takes the labels over. */
static void add_to_group(struct groups *groups, struct buf *labels, const struct holder *holder)
{
	struct group *group = find_group(groups, labels);

	if (group) {
		buf_free(labels);
	} else {
		group = vector_push(&groups->list);
		*group = (struct group){ .labels = buf_string(labels),
					 .process =
						 holder->process ? &holder->process->facts : NULL };
		map_put(&groups->by_labels, hash_bytes(labels->data, labels->length), 0,
			(void *)(uintptr_t)groups->list.count);
	}
	holder_add(&group->sum, holder);
}

static void groups_free(struct groups *groups)
{
	for (size_t i = 0; i < groups->list.count; i++)
		free(groups->list.items[i].labels);
	free(groups->list.items);
	map_free(&groups->by_labels, NULL);
}

static void add_to_device(struct groups *devices, const struct holder *holder)
{
	struct buf labels = { 0 };

	add_label(&labels, "device", span_of(holder->device ? holder->device : "unknown"));
	if (devices->list.count >= MAX_DEVICES && !find_group(devices, &labels)) {
		labels.length = 0;
		add_label(&labels, "device", span_of("other"));
	}
	add_to_group(devices, &labels, holder);
}

struct ranked {
	const struct holder *holder;
	struct trace *trace;
};

static void add_to_process(struct groups *processes, const struct ranked *ranked)
{
	const struct holder *holder = ranked->holder;
	const struct process_facts *facts = holder->process ? &holder->process->facts : NULL;
	struct buf labels = { 0 }, pid = { 0 };

	if (facts)
		buf_add_decimal(&pid, (uint32_t)holder->pid);
	add_label(&labels, "device", span_of(holder->device ? holder->device : "unknown"));
	add_label(&labels, "pid", facts ? buf_span(&pid) : span_of("kernel"));
	add_label(&labels, "process",
		  !facts	? span_of(holder->family)
		  : facts->name ? span_of(facts->name)
				: trace_task_name(ranked->trace, holder->pid));
	add_label(&labels, "cgroup", span_of(facts && facts->cgroup ? facts->cgroup : ""));
	add_to_group(processes, &labels, holder);
	buf_free(&pid);
}

static int compare_holders(const void *left, const void *right)
{
	const struct holder *a = ((const struct ranked *)left)->holder,
			    *b = ((const struct ranked *)right)->holder;

	if (a->live_bytes != b->live_bytes)
		return a->live_bytes > b->live_bytes ? -1 : 1;
	if (a->last_time != b->last_time)
		return a->last_time > b->last_time ? -1 : 1;
	return a->pid < b->pid ? -1 : a->pid > b->pid;
}

/* Returns how many holders got no series of their own. */
static uint64_t gather(const struct metrics *metrics, const struct job *job, struct groups *devices,
		       struct groups *processes)
{
	VECTOR(struct ranked) all = { 0 };
	const struct holder *holder;

	for (size_t i = 0; i < job->origins.count; i++) {
		const struct origin *origin = job->origins.items[i];

		map_for_each(holder, &origin->holders.dropped)
			add_to_device(devices, holder);
		map_for_each(holder, &origin->holders.by_name) {
			add_to_device(devices, holder);
			/* A recording's last figures show what a process left behind. */
			if (!holder->process || !holder->process->facts.has_ended ||
			    (holder->live && origin->is_finished))
				*vector_push(&all) = (struct ranked){ holder, origin->trace };
		}
	}
	if (all.count)
		qsort(all.items, all.count, sizeof(*all.items), compare_holders);
	for (size_t i = 0; i < all.count && i < metrics->max_processes; i++)
		add_to_process(processes, &all.items[i]);
	free(all.items);
	return elapsed(metrics->max_processes, all.count);
}

static void write_header(struct buf *out, const char *prefix, const char *name, const char *type,
			 const char *help)
{
	if (!type)
		type = strstr(name, "_total") ? "counter" : "gauge";
	buf_addf(out, "# HELP rdmatrace_%s%s %s\n# TYPE rdmatrace_%s%s %s\n", prefix, name, help,
		 prefix, name, type);
}

static void write_value(struct buf *out, uint64_t value, bool in_seconds)
{
	if (in_seconds)
		buf_addf(out, " %" PRIu64 ".%09" PRIu64 "\n", value / NS_PER_S, value % NS_PER_S);
	else
		buf_addf(out, " %" PRIu64 "\n", value);
}

static void write_single(struct buf *out, const char *name, uint64_t value, const char *help)
{
	write_header(out, "", name, NULL, help);
	buf_addf(out, "rdmatrace_%s", name);
	write_value(out, value, false);
}

/* `offset` is that of a figure in struct holder. */
static void write_held(struct buf *out, const struct groups *groups, const char *name,
		       const char *help, size_t offset)
{
	if (!name)
		return;
	write_header(out, groups->prefix, name, NULL, help);
	for (size_t i = 0; i < groups->list.count; i++) {
		const struct group *group = &groups->list.items[i];

		buf_addf(out, "rdmatrace_%s%s{%s}", groups->prefix, name, group->labels);
		write_value(out,
			    *(const uint64_t *)(const void *)((const char *)&group->sum + offset),
			    strstr(name, "_seconds"));
	}
}

static void write_groups(struct buf *out, const struct groups *groups)
{
	write_held(out, groups, HELD_METRIC, HELD_HELP, offsetof(struct holder, live));
	write_held(out, groups, "pinned_bytes", HELD_BYTES_HELP,
		   offsetof(struct holder, live_bytes));
	write_held(out, groups, "registrations_total", REGISTRATIONS_HELP,
		   offsetof(struct holder, registrations));
	for_each_model(id) {
		const struct meter *meter = models[id]->meter;
		size_t tally = offsetof(struct holder, tallies) + id * sizeof(struct tally);

		if (!meter)
			continue;
		write_held(out, groups, meter->count_metric, meter->count_help,
			   tally + offsetof(struct tally, count));
		write_held(out, groups, meter->sum_metric, meter->sum_help,
			   tally + offsetof(struct tally, sum));
	}
}

static void write_limits(struct buf *out, const struct groups *processes)
{
	write_header(
		out, "process_", "memlock_limit_bytes", NULL,
		"The process's limit over all devices; absent if it has none, or it is unknown.");
	for (size_t i = 0; i < processes->list.count; i++) {
		const struct group *group = &processes->list.items[i];

		if (!group->process || !group->process->has_memlock ||
		    group->process->memlock == UINT64_MAX)
			continue;
		buf_addf(out, "rdmatrace_process_memlock_limit_bytes{%s}", group->labels);
		write_value(out, group->process->memlock, false);
	}
}

static void write_histogram(struct buf *out, const char *name, const struct histogram *histogram,
			    const char *help)
{
	write_header(out, "", name, "histogram", help);
	for (unsigned bit = FIRST_BUCKET_BIT; bit <= LAST_BUCKET_BIT; bit += BUCKET_STEP_BITS) {
		uint64_t bound = UINT64_C(1) << bit;

		buf_addf(out, "rdmatrace_%s_bucket{le=\"%" PRIu64 ".%09" PRIu64 "\"}", name,
			 bound / NS_PER_S, bound % NS_PER_S);
		write_value(out, histogram_count_below(histogram, bound), false);
	}
	buf_addf(out,
		 "rdmatrace_%s_bucket{le=\"+Inf\"} %" PRIu64 "\nrdmatrace_%s_count %" PRIu64
		 "\nrdmatrace_%s_sum",
		 name, histogram->count, name, histogram->count, name);
	write_value(out, histogram->sum, true);
}

static void write_entry(struct buf *out, const struct column_series *series,
			const struct column *column, const struct cell *cell)
{
	struct buf labels = { 0 };
	size_t own = 0;

	for (size_t i = 0; column[i].name; i++) {
		if (column[i].type == CELL_TEXT)
			add_label(&labels, column[i].name, span_of(cell[i].text));
		else if (!strcmp(column[i].name, series->column))
			own = i;
	}
	buf_addf(out, "rdmatrace_%s{%s}", series->metric, buf_string(&labels));
	write_value(out, cell[own].number, column[own].type == CELL_DURATION);
	buf_free(&labels);
}

static void write_ranking(struct buf *out, const struct ranking *ranking, const void *totals)
{
	struct cell cells[MAX_COLUMNS];

	for (const struct column_series *series = ranking->series; series && series->column;
	     series++) {
		write_header(out, "", series->metric, NULL, series->help);
		for (size_t place = 0; place < ranking->count(totals); place++) {
			ranking->entry(totals, place, cells);
			write_entry(out, series, ranking->columns, cells);
		}
	}
}

static void write_figure(struct buf *out, const struct figure *figure, const void *totals)
{
	if (figure->ranking) {
		write_ranking(out, figure->ranking, totals);
		return;
	}
	if (figure->kind == FIGURE_HISTOGRAM) {
		write_histogram(out, figure->metric, figure_place(figure, totals), figure->help);
		return;
	}
	write_header(out, "", figure->metric, NULL, figure->help);
	buf_addf(out, "rdmatrace_%s", figure->metric);
	write_value(out, figure_value(figure, totals), figure->kind == FIGURE_DURATION);
}

/* Each rule's series is there from the start, so that its first finding shows as an increase. */
static void write_findings(struct metrics *metrics, struct buf *out,
			   const struct findings *findings)
{
	uint64_t now[RULE_COUNT][LEVEL_NOTE + 1] = { 0 };

	for (size_t i = 0; i < findings->list.count; i++)
		now[findings->list.items[i].rule][findings->list.items[i].level] +=
			findings->list.items[i].count;
	write_header(out, "", "findings_total", NULL,
		     "Occurrences of each rule; see 'rdmatrace rules'.");
	for (enum rule rule = 0; rule < RULE_COUNT; rule++) {
		for (enum level level = LEVEL_ERROR; level <= LEVEL_NOTE; level++) {
			uint64_t *count = &metrics->findings[rule][level];

			*count = max_u64(*count, now[rule][level]);
			if (*count || level == rule_texts[rule].level)
				buf_addf(out,
					 "rdmatrace_findings_total{rule=\"%s\",level=\"%s\"} "
					 "%" PRIu64 "\n",
					 rule_texts[rule].name, level_name(level), *count);
		}
	}
}

void metrics_write(struct metrics *metrics, struct buf *out, const struct job *job)
{
	struct input_totals input = job_input_totals(job);
	struct groups devices = { .prefix = "" }, processes = { .prefix = "process_" };
	uint64_t left_out = gather(metrics, job, &devices, &processes), gaps = 0;

	for (size_t i = 0; i < job->origins.count; i++)
		gaps += job->origins.items[i]->loss.gaps;
	write_header(out, "", "build_info", NULL, "The version of rdmatrace.");
	buf_adds(out, "rdmatrace_build_info{version=\"" RDMATRACE_VERSION "\"} 1\n");
	write_single(out, "events_total", input.events, "Trace events read.");
	write_single(out, "lost_events_total", input.lost_events,
		     "Events that are known to be lost.");
	write_single(out, "gaps_total", gaps,
		     "Stretches in which events were lost, counted or not.");
	write_findings(metrics, out, &job->findings);
	write_groups(out, &devices);
	write_groups(out, &processes);
	write_limits(out, &processes);
	write_single(out, "processes_left_out", left_out,
		     "Processes past --max-processes, which only count in their device's series.");
	for_each_model(id)
		for_each_figure(figure, id)
			if (figure->metric || figure->ranking)
				write_figure(out, figure, job->analysis.totals[id]);
	groups_free(&devices);
	groups_free(&processes);
}
