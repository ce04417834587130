/* Writes made-up events, and reads them back. */
#include <fcntl.h>
#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "trace/dat/writer.h"
#include "trace/names.h"
#include "unit.h"

enum { CPUS = 3, TICKS = 6000, LOST_BEFORE = 3000, LOST = 77, TICK_ID = 9, PID = 42 };

static const char format[] =
	"name: tick\nID: 9\nformat:\n"
	"\tfield:unsigned short common_type;\toffset:0;\tsize:2;\tsigned:0;\n"
	"\tfield:unsigned char common_flags;\toffset:2;\tsize:1;\tsigned:0;\n"
	"\tfield:unsigned char common_preempt_count;\toffset:3;\tsize:1;\tsigned:0;\n"
	"\tfield:int common_pid;\toffset:4;\tsize:4;\tsigned:1;\n\n"
	"\tfield:unsigned int n;\toffset:8;\tsize:4;\tsigned:0;\n\n"
	"print fmt: \"n=%u\", REC->n\n";

struct tick {
	uint16_t id, flags;
	int32_t pid;
	uint32_t n;
	uint8_t filler[200];
};

struct seen {
	uint32_t ticks;
	uint64_t lost;
	uint64_t cut_at; /* UINT64_MAX if there is no such gap */
};

static struct error error;

/* Some steps are too long for an entry's own time field. */
static uint64_t time_of(uint32_t n)
{
	return NS_PER_S + n * UINT64_C(1000) + n / 100 * NS_PER_S;
}

/* CPU 1 stays empty. */
static uint32_t cpu_of(uint32_t n)
{
	return n % 3 ? 0 : 2;
}

static struct dat_writer *write_ticks(const char *path)
{
	struct page_layout layout = page_layout_native(4096);
	struct dat_writer *writer = dat_writer_open(path, &layout, "mono", &error);
	struct page_builder builders[CPUS];

	assert_non_null(writer);
	dat_writer_add_format(writer, "test", format);
	dat_writer_add_lines(writer, TABLE_TASKS, span_of("42 before\n"));
	for (uint32_t cpu = 0; cpu < CPUS; cpu++)
		builders[cpu] = page_builder_open(&layout, cpu, dat_writer_pages(writer));
	for (uint32_t n = 0; n < TICKS; n++) {
		struct tick tick = { .id = TICK_ID, .pid = PID, .n = n };

		if (n == LOST_BEFORE)
			page_builder_lose(&builders[cpu_of(n)], LOST);
		page_builder_add(&builders[cpu_of(n)], time_of(n), &tick, 12 + n * 7 % 200);
	}
	for (uint32_t cpu = 0; cpu < CPUS; cpu++)
		page_builder_close(&builders[cpu]);
	dat_writer_add_lines(writer, TABLE_TASKS, span_of("42 after\n"));
	return writer;
}

/* Until a gap says otherwise, every tick must be there. */
static struct seen read_ticks(const char *path)
{
	struct source *source = source_open(path, (struct selector){ 0 }, &error);
	struct seen seen = { .cut_at = UINT64_MAX };

	for (enum source_status status;
	     source && (status = source->next(source, &error)) != SOURCE_END;) {
		if (status == SOURCE_GAP && source->gap.cause != GAP_DROPPED) {
			seen.cut_at = min_u64(seen.cut_at, source->gap.start);
		} else if (status == SOURCE_GAP) {
			seen.lost += source->gap.count;
			assert_int_equal(source->gap.end, time_of(LOST_BEFORE));
		} else {
			uint32_t n = (uint32_t)load_number(source->event.data + 8, 4, false);

			assert_true(n == seen.ticks++ || seen.cut_at != UINT64_MAX);
			assert_int_equal(source->event.time, time_of(n));
			assert_int_equal(source->event.cpu, cpu_of(n));
		}
	}
	if (source && seen.cut_at >= time_of(TICKS))
		assert_true(span_is(trace_task_name(&source->trace, PID), "after"));
	if (source)
		source->close(source);
	return seen;
}

static void write_finished(const char *path)
{
	struct dat_writer *writer = write_ticks(path);

	assert_int_equal(dat_writer_finish(writer, &error), 0);
	dat_writer_free(writer);
}

static void write_killed(const char *path)
{
	struct dat_writer *writer = write_ticks(path);

	assert_int_equal(dat_writer_publish(writer, &error), 0);
	assert_int_equal(dat_writer_flush(writer, time_of(TICKS), &error), 0);
	dat_writer_free(writer);
}

static struct stat status_of(const char *path)
{
	struct stat status;

	assert_int_equal(lstat(path, &status), 0);
	return status;
}

static void finished_file_is_whole_and_private(void **state)
{
	(void)state;
	write_finished("out");

	struct seen seen = read_ticks("out");

	assert_int_equal(seen.ticks, TICKS);
	assert_int_equal(seen.lost, LOST);
	assert_int_equal(seen.cut_at, UINT64_MAX);
	assert_int_equal(status_of("out").st_mode & 0777, 0600);
}

static void trace_cmd_shows_the_same(void **state)
{
	(void)state;
	char line[256], expected[80];
	uint32_t n = 0, marks = 0;

	write_finished("out");

	/* NOLINTNEXTLINE(cert-env33-c): the command is a constant. */
	FILE *report = popen("trace-cmd report -t -i out", "r");

	while (fgets(line, sizeof(line), report)) {
		marks += strstr(line, "[77 EVENTS DROPPED]") != NULL;
		if (!strstr(line, " tick: "))
			continue;
		snprintf(expected, sizeof(expected), " %" PRIu64 ".%09" PRIu64 ": ",
			 time_of(n) / NS_PER_S, time_of(n) % NS_PER_S);
		assert_non_null(strstr(line, expected));
		assert_non_null(strstr(line, "after-42"));
		assert_int_equal(strtoul(strstr(line, "n=") + 2, NULL, 10), n++);
	}
	if (WEXITSTATUS(pclose(report)) == 127)
		skip();
	assert_int_equal(n, TICKS);
	assert_int_equal(marks, 1);
}

static void spool_is_readable_wherever_it_stops(void **state)
{
	(void)state;
	write_killed("out");

	struct seen seen = read_ticks("out");

	assert_int_equal(seen.ticks, TICKS);
	assert_int_equal(seen.lost, LOST);
	assert_int_equal(seen.cut_at, time_of(TICKS));
	for (off_t size = status_of("out").st_size - 1; size > 0; size -= 397) {
		assert_int_equal(truncate("out", size), 0);
		seen = read_ticks("out");
		assert_true(!seen.ticks || seen.cut_at == 0);
	}
}

static void damage_in_a_spool_leaves_a_gap(void **state)
{
	(void)state;
	write_killed("out");

	int fd = open("out", O_WRONLY);

	assert_int_equal(pwrite(fd, "damage", 6, status_of("out").st_size / 2), 6);
	close(fd);

	struct seen seen = read_ticks("out");

	assert_in_range(seen.ticks, TICKS / 4, TICKS - 1);
	assert_true(seen.cut_at < time_of(TICKS));
}

static void failure_keeps_the_old_file(void **state)
{
	(void)state;
	struct rlimit old, small;

	write_finished("out");
	dat_writer_free(write_ticks("out"));
	signal(SIGXFSZ, SIG_IGN);
	getrlimit(RLIMIT_FSIZE, &old);
	small = (struct rlimit){ 4096, old.rlim_max };
	setrlimit(RLIMIT_FSIZE, &small);

	struct dat_writer *writer = write_ticks("out");
	int status = dat_writer_finish(writer, &error);

	setrlimit(RLIMIT_FSIZE, &old);
	dat_writer_free(writer);
	assert_int_equal(status, -1);
	assert_non_null(strstr(error.text, "cannot write out: File too large; make room"));
	assert_int_equal(read_ticks("out").ticks, TICKS);
}

static void links_and_pipes_stay_what_they_are(void **state)
{
	(void)state;
	static char bytes[1 << 20];

	close(creat("real", 0644));
	assert_int_equal(symlink("real", "out"), 0);
	write_finished("out");
	assert_true(S_ISLNK(status_of("out").st_mode));
	assert_int_equal(mkfifo("pipe", 0600), 0);

	int fd = open("pipe", O_RDONLY | O_NONBLOCK);

	assert_true(fcntl(fd, F_SETPIPE_SZ, (int)sizeof(bytes)) > 0);
	write_finished("pipe");
	assert_true(S_ISFIFO(status_of("pipe").st_mode));
	assert_int_equal(read(fd, bytes, sizeof(bytes)), status_of("real").st_size);
	close(fd);
	unlink("pipe");
	unlink("real");
}

/* Returns whether it got "out". What it wrote elsewhere is removed. */
static bool finish_at_out(struct dat_writer *writer)
{
	assert_int_equal(dat_writer_finish(writer, &error), 0);

	bool is_there = !strcmp(dat_writer_path(writer), "out");

	assert_int_equal(read_ticks(dat_writer_path(writer)).ticks, TICKS);
	if (!is_there)
		unlink(dat_writer_path(writer));
	dat_writer_free(writer);
	return is_there;
}

static void a_file_that_came_since_the_start_stays(void **state)
{
	(void)state;
	struct dat_writer *writer = write_ticks("out");

	write_finished("out");
	assert_false(finish_at_out(writer));
	writer = write_ticks("out");
	write_finished("out");
	assert_false(finish_at_out(writer));
	assert_true(finish_at_out(write_ticks("out")));
}

/* As the flight recorder does. */
static void a_writer_keeps_its_place_between_files(void **state)
{
	(void)state;
	struct dat_writer *writer = write_ticks("out");

	for (int files = 0; files < 2; files++) {
		assert_int_equal(dat_writer_finish(writer, &error), 0);
		assert_string_equal(dat_writer_path(writer), "out");
		dat_writer_empty(writer);
		assert_false(finish_at_out(write_ticks("out")));
		assert_int_equal(dat_writer_begin(writer, &error), 0);
	}
	dat_writer_free(writer);
	assert_true(finish_at_out(write_ticks("out")));
}

static void unusable_paths_are_refused(void **state)
{
	(void)state;
	struct page_layout layout = page_layout_native(4096);

	assert_null(dat_writer_open("missing/out", &layout, "mono", &error));
	assert_non_null(strstr(error.text, "missing/out: No such file"));
	assert_null(dat_writer_open(".", &layout, "mono", &error));
	assert_non_null(strstr(error.text, "Is a directory"));
}

static int enter_directory(void **state)
{
	*state = xstrdup("/tmp/rdmatrace-test-XXXXXX");
	return !mkdtemp(*state) || chdir(*state);
}

/* Fails if a draft was left behind. */
static int leave_directory(void **state)
{
	unlink("out");

	int status = rmdir(*state);

	free(*state);
	return status;
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, enter_directory, leave_directory)

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(finished_file_is_whole_and_private),
		TEST(trace_cmd_shows_the_same),
		TEST(spool_is_readable_wherever_it_stops),
		TEST(damage_in_a_spool_leaves_a_gap),
		TEST(failure_keeps_the_old_file),
		TEST(links_and_pipes_stay_what_they_are),
		TEST(unusable_paths_are_refused),
		TEST(a_file_that_came_since_the_start_stays),
		TEST(a_writer_keeps_its_place_between_files),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
