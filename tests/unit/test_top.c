/* The memlock limit is the process's, over all its devices. The holders here are built. */
#include "unit.h"
#include "view/top/text.h"

static void hold(struct origin *origin, int32_t pid, const char *device, uint64_t bytes)
{
	struct life life = { .object = { .has = HAS_PID, .pid = pid, .device = device } };

	holder_of(origin, &life)->live_bytes = bytes;
}

static void test_limits(void **state)
{
	struct job *job = job_new(&default_settings, (struct observer){ 0 });
	struct trace trace = { .name = "built" };
	struct origin *origin = job_add(job, &trace);
	struct top_frame frame = { .job = job, .sort = TOP_USE };
	struct output out = output_in_memory(&(struct output){ .width = 80 });

	(void)state;
	hold(origin, 7, "a", 1 << 20);
	hold(origin, 7, "b", 5 << 20);
	hold(origin, 8, "a", 9 << 20);
	*process_facts_of(origin, 7) = (struct process_facts){
		.name = "job", .cgroup = "/job\033", .has_memlock = true, .memlock = 8 << 20
	};
	*process_facts_of(origin, 8) = (struct process_facts){ .name = "free",
							       .has_memlock = true,
							       .memlock = UINT64_MAX };
	top_frame_sample(&frame, 0, NS_PER_S);
	top_write_frame(&out, &frame);
	top_write_detail(&out, &frame, &frame.rows.items[0]);

	const char *text = buf_string(&out.buf);

	assert_non_null(strstr(text, "1.0M  8.0M  75%"));
	assert_non_null(strstr(text, "5.0M  8.0M  75%"));
	assert_non_null(strstr(text, "9.0M  none    -"));
	assert_non_null(strstr(text, "6.0 MiB, 75% of the limit"));
	assert_non_null(strstr(text, "/job\\x1b"));
	buf_free(&out.buf);
	top_frame_free(&frame);
	job_free(job);
	trace_release(&trace);
}

int main(void)
{
	const struct CMUnitTest tests[] = { cmocka_unit_test(test_limits) };

	return cmocka_run_group_tests(tests, NULL, NULL);
}
