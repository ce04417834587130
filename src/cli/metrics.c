#include "view/metrics/metrics.h"

#include <errno.h>
#include <time.h>

#include "cli/follow.h"
#include "cli/outputs.h"
#include "view/metrics/http.h"

#define DEFAULT_ADDRESS "127.0.0.1:9734"

struct exporter {
	const char *address;
	const char *textfile;
	struct live_options live;
	struct pipeline pipeline;
	struct metrics metrics;
	struct http_server *server;
	struct buf page;
	bool is_publishing;
	bool textfile_failed;
};

static void render(struct exporter *exporter)
{
	exporter->page.length = 0;
	metrics_write(&exporter->metrics, &exporter->page, exporter->pipeline.job);
}

static int publish(struct exporter *exporter, struct error *error)
{
	struct replacement file;

	if (exporter->server)
		http_publish(exporter->server, buf_span(&exporter->page));
	if (!exporter->textfile)
		return 0;
	if (outputs_open(&file, exporter->textfile, 0644, NULL, error))
		return -1;
	buf_add(&file.out.buf, exporter->page.data, exporter->page.length);
	return outputs_commit(&file, error);
}

/* Signals must be held by now, so that the server's thread takes none. */
static int start_publishing(struct exporter *exporter, struct error *error)
{
	if (exporter->address && !(exporter->server = http_open(exporter->address, error)))
		return -1;
	if (publish(exporter, error))
		return -1;
	if (exporter->server)
		tell("serving %s", http_url(exporter->server));
	exporter->is_publishing = true;
	return 0;
}

/* A disk that fills up later is told of once, and tracing goes on. */
static void refresh(struct exporter *exporter)
{
	bool failed_before = exporter->textfile_failed;
	struct error error;

	job_settle(exporter->pipeline.job);
	render(exporter);
	exporter->textfile_failed = publish(exporter, &error);
	if (exporter->textfile_failed && !failed_before)
		fail(&error);
}

/* Only after a turn, so that the first page has the regions that were there before us. */
static int publish_first_page(void *context, const struct follow_turn *turn, struct error *error)
{
	struct exporter *exporter = context;

	(void)turn;
	if (exporter->is_publishing)
		return 0;
	render(exporter);
	return start_publishing(exporter, error);
}

static int publish_next_page(void *context, struct error *error)
{
	struct exporter *exporter = context;

	(void)error;
	if (exporter->is_publishing)
		refresh(exporter);
	return 0;
}

static int watch(struct exporter *exporter, struct follow *follow, struct error *error)
{
	static const struct follow_hooks hooks = { .on_second = publish_next_page,
						   .on_turn = publish_first_page };

	if (follow_open(follow, &exporter->live, error))
		return -1;
	follow_analyse(follow, &exporter->pipeline, "this host");
	if (follow_start(follow, NULL, error) || follow_run(follow, &hooks, exporter, error))
		return -1;
	follow_finish(follow);
	/* The end may have come before any turn. */
	if (publish_first_page(exporter, NULL, error))
		return -1;
	refresh(exporter);
	return 0;
}

static int export_live(struct exporter *exporter, struct error *error)
{
	struct follow follow;

	if (!exporter->address && !exporter->textfile)
		exporter->address = DEFAULT_ADDRESS;

	int status = watch(exporter, &follow, error);

	pipeline_free(&exporter->pipeline);
	follow_free(&follow);
	return status;
}

static void wait_for_stop(const sigset_t *signals, uint64_t duration)
{
	const struct timespec limit = { (time_t)(duration / NS_PER_S),
					(long)(duration % NS_PER_S) };

	while (sigtimedwait(signals, NULL, duration ? &limit : NULL) < 0 && errno == EINTR)
		;
}

static int export_files(struct exporter *exporter, struct operands files, struct error *error)
{
	int status = pipeline_read_files(&exporter->pipeline, files, error);
	sigset_t signals;

	sigemptyset(&signals);
	sigaddset(&signals, SIGINT);
	sigaddset(&signals, SIGTERM);
	if (!exporter->address && !exporter->textfile)
		exporter->textfile = "-";
	if (!status) {
		render(exporter);
		sigprocmask(SIG_BLOCK, &signals, NULL);
		status = start_publishing(exporter, error);
	}
	if (!status && exporter->server)
		wait_for_stop(&signals, exporter->live.duration);
	pipeline_free(&exporter->pipeline);
	return status;
}

static int run(const struct command *command, int argc, char **argv)
{
	struct settings settings = default_settings;
	struct exporter exporter = { 0 };
	struct maybe_number max_processes = { .value = 50 };
	const struct flag flags[] = {
		{ 0, "listen", "[HOST:]PORT", "serve /metrics there (" DEFAULT_ADDRESS ")",
		  read_text, &exporter.address },
		{ 0, "textfile", "FILE", "rewrite FILE each second, for node_exporter", read_text,
		  &exporter.textfile },
		{ 0, "max-processes", "N", "how many get series of their own (50)", read_number,
		  &max_processes },
		LIVE_FLAGS(&exporter.live),
		SETTINGS_FLAGS(&settings),
		{ 0 },
	};
	struct operands files;
	struct error error;
	int status = parse_arguments(command, flags, argc, argv, &files);

	if (status == KEEP_GOING && exporter.textfile &&
	    outputs_check(exporter.textfile, files.count ? &files : NULL, &error))
		status = fail(&error);
	if (status == KEEP_GOING) {
		exporter.metrics.max_processes = max_processes.value;
		pipeline_init(&exporter.pipeline, &settings, (struct observer){ 0 });
		status = (files.count ? export_files(&exporter, files, &error)
				      : export_live(&exporter, &error))
				 ? fail(&error)
				 : EXIT_CLEAN;
	}
	http_close(exporter.server);
	buf_free(&exporter.page);
	free(exporter.live.events.items);
	return status;
}

const struct command metrics_command = {
	.name = "metrics",
	.operands = "[FILE...]",
	.summary = "export the figures and findings to Prometheus",
	.description = "Traces this host, as root, and exports live regions, pinned bytes, registrations, RNR waits, connections, outages, ports, latencies, findings and lost events. Given recordings, it exports their figures instead, by default to standard output.",
	.examples = {
		{ "metrics", "serve http://" DEFAULT_ADDRESS "/metrics" },
		{ "metrics --listen 0.0.0.0:9734", "let other hosts scrape it" },
		{ "metrics --textfile /var/lib/prometheus/node-exporter/rdma.prom", "leave the serving to node_exporter" },
	},
	.run = run,
};
