#include <fcntl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/units.h"
#include "capture/host/child.h"
#include "capture/program/collector.h"
#include "capture/program/desk.h"
#include "capture/program/preload.h"
#include "capture/program/relay.h"
#include "capture/program/sibling.h"
#include "cli/run_name.h"
#include "cli/run_report.h"
#include "cli/settings.h"

#define NAMING_PAUSE (2 * NS_PER_MS)
#define FLUSH_INTERVAL NS_PER_S
#define HURRIED_FLUSH_INTERVAL (50 * NS_PER_MS)
#define NAMING_PATIENCE (30 * NS_PER_S) /* for each stack */
#define HURRIED_NAMING NS_PER_S		/* for all of them */
#define MAX_BUFFER_SIZE (UINT64_C(1) << 30)

struct run_options {
	struct run_name name;
	struct collector_options collector;
	struct run_reporter reporter;
	struct operands command;
};

struct session {
	struct run_options *options;
	struct run_writer writer;
	struct collector *collector;
	struct child child;
	struct relay relay;
	bool is_hurried; /* a scheduler may follow its signal with SIGKILL */
};

static const char *read_patience(const char *text, void *target)
{
	return !read_duration(text, target) && *(const uint64_t *)target
		       ? NULL
		       : "a number of seconds above 0";
}

static const char *read_thread_buffer(const char *text, void *target)
{
	const uint64_t *size = target;

	return !read_size(text, target) && *size >= 4096 && *size <= MAX_BUFFER_SIZE
		       ? NULL
		       : "a size from 4K to 1G, such as 64M";
}

/* Our own files must not take the number of a stream that the program is to find closed. */
static void fill_closed_streams(void)
{
	int fd;

	while ((fd = open("/dev/null", O_RDWR | O_CLOEXEC)) >= 0 && fd <= STDERR_FILENO)
		continue;
	close(fd);
}

/* So that the other end of a pipe learns when the program closes its own. */
static void let_go_of_streams(void)
{
	int fd = open("/dev/null", O_RDWR | O_CLOEXEC);

	dup2(fd, STDIN_FILENO);
	dup2(fd, STDOUT_FILENO);
	close(fd);
}

static int start(struct session *session, struct error *error)
{
	const struct run_options *options = session->options;
	const struct placement place = launcher_placement();

	fill_closed_streams();
	if (is_the_program(options->command.items[0], options->name.path.data))
		return error_set(error,
				 "%s: it is the program, and would be destroyed; name another "
				 "file with -o",
				 options->name.path.data);
	/* A FIFO may never open, so signals must still act on us here. */
	if (make_folders(options->name.path.data, error) ||
	    run_writer_open(&session->writer, options->name.path.data, error))
		return -1;
	if (!dat_writer_is_stream(session->writer.dat) &&
	    is_siblings_recording(options->name.path.data, options->name.has_job))
		dat_writer_spare_occupant(session->writer.dat);
	relay_start(&session->relay);
	session->collector = collector_open(&session->writer, &options->collector, error);
	if (!session->collector)
		return -1;
	desk_open(collector_desk(session->collector));

	const char *obstacle = preload_tracer(options->command.items[0]);

	if (obstacle)
		run_writer_add_unavailable(&session->writer, "verbs calls", obstacle);

	uint64_t started_at = monotonic_now();

	if (run_writer_flush(&session->writer, 0, error) ||
	    child_start(&session->child, options->command.items, &session->relay.old_mask, error))
		return -1;
	relay_find_terminal(&session->relay);
	let_go_of_streams();
	relay_set_program(&session->relay, session->child.pid);
	collector_set_command(session->collector, session->child.pid);
	run_writer_add_fact(&session->writer, started_at, FACT_COMMAND,
			    fact_of_command(session->child.pid, options->command.items[0]).of);
	if (place.rank >= 0)
		run_writer_add_rank(&session->writer, started_at, session->child.pid, &place);
	/* A program is not ended for our sake. The writer keeps a failure for the end. */
	run_writer_flush(&session->writer, started_at, error);
	dat_writer_publish(session->writer.dat, error);
	if (!dat_writer_is_stream(session->writer.dat))
		desk_set_path(collector_desk(session->collector),
			      dat_writer_path(session->writer.dat));
	return 0;
}

/* It is not waited for yet, so that the collector can still learn how it ended. */
static bool has_ended(const struct child *child)
{
	siginfo_t info = { 0 };

	return waitid(P_PID, (id_t)child->pid, &info, WEXITED | WNOHANG | WNOWAIT) || info.si_pid;
}

static enum dump dump_for(int signal, bool is_asked, bool is_alarmed)
{
	if (is_ending_signal(signal))
		return DUMP_BEFORE_KILL;
	if (is_alarmed)
		return DUMP_ALARM;
	return signal == SIGUSR1 || is_asked ? DUMP_NOW : DUMP_NONE;
}

/* Stacks from before `overdue` are saved without their names, if those are not found yet. */
static void save(struct session *session, uint64_t complete_until, uint64_t overdue)
{
	struct error kept_by_writer;

	run_writer_add_names(&session->writer, overdue);
	run_writer_flush(&session->writer, complete_until, &kept_by_writer);
}

static uint64_t flush_interval(const struct session *session)
{
	return session->is_hurried ? HURRIED_FLUSH_INTERVAL : FLUSH_INTERVAL;
}

static void follow(struct session *session)
{
	struct shared_desk *desk = collector_desk(session->collector);

	for (uint64_t saved_at = monotonic_now();;) {
		uint64_t pause =
			min_u64(collector_pause(session->collector),
				elapsed(monotonic_now(), saved_at + flush_interval(session)));
		siginfo_t info;
		int signal = relay_wait(&session->relay, pause, collector_bell(session->collector),
					&info);

		if (signal == SIGCHLD && has_ended(&session->child))
			return;
		if (signal == SIGCONT)
			collector_resume(session->collector);

		uint64_t woken_at = signal ? monotonic_now() : 0;
		uint32_t ticket;
		int32_t stalled = collector_take_alarm(session->collector);
		enum dump dump = dump_for(signal, desk_is_asked(desk, &ticket), stalled);
		uint64_t now = collector_turn(session->collector, dump);

		/* After the turn, as no event can be dated before one that is already written. */
		if (is_ending_signal(signal))
			run_writer_add_signal(&session->writer, woken_at, -1, signal);
		if (signal)
			relay_pass_on(&session->relay, &info);
		relay_lend_terminal(&session->relay);
		session->is_hurried |= signal == SIGTERM || signal == SIGHUP;
		if (!dump && now - saved_at < flush_interval(session))
			continue;
		save(session, now, dump || session->is_hurried ? now : saved_at);
		if (dump == DUMP_NOW || dump == DUMP_ALARM)
			dat_writer_snapshot(session->writer.dat, now, &(struct error){ 0 });
		desk_answer(desk, ticket);
		if (stalled && collector_pulse(session->collector, stalled))
			run_report_stall(&session->options->reporter, &session->writer,
					 collector_pulse(session->collector, stalled));
		relay_refresh(&session->relay);
		saved_at = now;
	}
}

/* All else is saved first. A signal, or a debug file that never opens, ends the wait. */
static void wait_for_names(struct session *session)
{
	struct run_writer *writer = &session->writer;
	uint64_t ended_at = monotonic_now(), progress_at = ended_at, now = ended_at;

	run_writer_add_names(writer, 0);
	if (writer->unnamed)
		save(session, now, 0);
	for (bool is_saved = false; writer->unnamed; now = monotonic_now()) {
		uint64_t named = writer->stacks_named;

		if (is_ending_signal(relay_wait(&session->relay, NAMING_PAUSE, -1, NULL)) ||
		    (session->is_hurried ? now - ended_at > HURRIED_NAMING
					 : now - progress_at > NAMING_PATIENCE))
			return;
		run_writer_add_names(writer, 0);
		if (writer->stacks_named != named)
			progress_at = now;
		if (!is_saved && (is_saved = now - ended_at > NS_PER_S))
			save(session, now, now);
	}
}

static int run_session(struct run_options *options)
{
	struct session session = { .options = options };
	struct error error;
	int failure = start(&session, &error);

	if (!failure) {
		follow(&session);
		collector_finish(session.collector);
		child_has_ended(&session.child);
		wait_for_names(&session);
		failure = run_writer_finish(&session.writer, &error);
	}
	collector_free(session.collector);
	/* Once the file is safe, a long report can be interrupted. */
	relay_finish(&session.relay);

	run_report_wait(&options->reporter);

	int status =
		failure ? fail(&error)
			: run_report_end(&options->reporter, &session.writer, session.child.status);

	run_writer_free(&session.writer);
	return session.child.status ? session.child.status : status;
}

/* The report is made from the file, so a verdict needs one that can be read back. */
static bool is_stream(const char *path)
{
	struct stat file;

	return !stat(path, &file) && !S_ISREG(file.st_mode) && !S_ISDIR(file.st_mode);
}

static int run(const struct command *command, int argc, char **argv)
{
	struct run_options options = { .collector.ring_size = 8 << 20,
				       .reporter.settings = default_settings };
	const struct flag flags[] = {
		{ 'o', "output", "FILE",
		  "where to write (trace.dat); %r rank, %j job, %h host, %p pid", read_run_name,
		  &options.name },
		{ 0, "hang-after", "SECONDS",
		  "save and print the state after so long with no progress", read_patience,
		  &options.collector.hang_after },
		{ 0, "all", NULL, "keep every work request, not only those in trouble", read_switch,
		  &options.collector.wants_all },
		{ 0, "check-buffers", NULL,
		  "check that send buffers stay unchanged until they complete", read_switch,
		  &options.collector.checks_buffers },
		{ 'q', "quiet", NULL, "write no report", read_switch, &options.reporter.is_quiet },
		{ 0, "buffer", "SIZE", "the room for each thread's events (8M)", read_thread_buffer,
		  &options.collector.ring_size },
		FAIL_ON_FLAG(&options.reporter.fail_level,
			     "which findings give exit status 1 (never)"),
		SETTINGS_FLAGS(&options.reporter.settings),
		{ 0 },
	};

	read_run_name("trace.dat", &options.name);

	int status = parse_arguments(command, flags, argc, argv, &options.command);

	if (status == KEEP_GOING && !options.command.count)
		status = fail_usage(command, "name the program to run");
	if (status == KEEP_GOING && options.reporter.fail_level &&
	    is_stream(options.name.path.data))
		status = fail_usage(command, "--fail-on needs -o to name a regular file");
	if (status == KEEP_GOING)
		status = run_session(&options);
	buf_free(&options.name.path);
	return status;
}

const struct command run_command = {
	.name = "run",
	.operands = "-- COMMAND...",
	.summary = "record one program's verbs calls and tracepoints (no root)",
	.description = "Runs COMMAND, unchanged, with a libibverbs tracer preloaded, and records it and the processes that it starts. When it ends, the report goes to standard error, unless it is one rank of many. For a job that hangs, 'rdmatrace dump' or SIGUSR1 to rdmatrace saves the state; other signals are passed on. The exit status is the command's, or 1 where it succeeded and --fail-on is given and met.",
	.examples = {
		{ "run -- ./server --port 7471", "check a verbs program" },
		{ "run -o traces/%j/%r.dat -- ./solver", "under mpirun, srun or torchrun: one file for each rank" },
		{ "run --fail-on error -- ./tests", "fail a test run on a fault that the program missed" },
	},
	.runs_program = true,
	.run = run,
};
