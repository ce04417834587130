/* Usage: steps SCENE [ARGUMENT...]. Each scene emits `step` events in some awkward way. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tracepoint/runtime.h"

#define CREATE_TRACE_POINTS
#include "step.h"

static char **arguments;

static long number(int index)
{
	return strtol(arguments[index], NULL, 10);
}

static void emit(long who, long count)
{
	for (long n = 0; n < count; n++) {
		errno = EDOM;
		trace_step(who, n);
		if (errno != EDOM)
			abort();
	}
}

static void wait_for_input(void)
{
	puts("waiting");
	fflush(stdout);
	getchar();
}

static void *emitter(void *who)
{
	pthread_setname_np(pthread_self(), "worker");
	emit((long)who, number(2));
	return NULL;
}

/* WAVES THREADS EVENTS */
static void threads(void)
{
	pthread_t running[64];
	long mappings = 0;
	char line[512];

	for (long wave = 0; wave < number(0); wave++) {
		for (long i = 0; i < number(1); i++)
			pthread_create(&running[i], NULL, emitter, (void *)(wave * number(1) + i));
		for (long i = 0; i < number(1); i++)
			pthread_join(running[i], NULL);
	}
	for (FILE *maps = fopen("/proc/self/maps", "r"); fgets(line, sizeof(line), maps);)
		mappings += !!strstr(line, "memfd:rdmatrace");
	printf("%ld\n", mappings);
}

static void *take_turns(void *who)
{
	static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
	static long turn;

	for (int i = 0; i < 20000; i++) {
		pthread_mutex_lock(&lock);
		trace_step((long)who, turn++);
		pthread_mutex_unlock(&lock);
	}
	return NULL;
}

static void turns(void)
{
	pthread_t running[4];

	for (long i = 0; i < 4; i++)
		pthread_create(&running[i], NULL, take_turns, (void *)i);
	for (long i = 0; i < 4; i++)
		pthread_join(running[i], NULL);
}

static void family(void)
{
	emit(0, 2);
	for (long who = 1; who <= 3; who++) {
		/* The second runs no fork handlers. */
		if (!(who == 2 ? syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0) : fork())) {
			emit(who, 2);
			if (who == 3)
				raise(SIGKILL);
			exit(0);
		}
		wait(NULL);
	}
	emit(4, 2);
	execl("/proc/self/exe", "steps", "plain", "5", "2", NULL);
}

/* WHO EVENTS */
static void plain(void)
{
	emit(number(0), number(1));
}

static void detach(void)
{
	for (int fd = 0; fd < 2048; fd++)
		close(fd);
	if (chdir("/"))
		abort();
	emit(0, 2);
	execl("/proc/self/exe", "steps", "plain", "1", "2", NULL);
}

/* SIGNAL */
static void die(void)
{
	emit(0, 5000);
	raise((int)number(0));
}

/* The test stops `run` for the middle part. */
static void flood(void)
{
	emit(0, 10);
	wait_for_input();
	emit(1, 100000);
	wait_for_input();
	emit(2, 10);
}

static volatile sig_atomic_t alarms;

static void on_alarm(int signal)
{
	(void)signal;
	trace_step(1, alarms++);
}

static void interrupted(void)
{
	long n = 0;

	signal(SIGALRM, on_alarm);
	setitimer(ITIMER_REAL, &(struct itimerval){ { 0, 50 }, { 0, 50 } }, NULL);
	while (n < 200000)
		trace_step(0, n++);
	signal(SIGALRM, SIG_IGN);
	printf("%ld %d\n", n, alarms);
}

/* LIBRARY */
static void load(void)
{
	for (long round = 0; round < 2; round++) {
		void *library = dlopen(arguments[0], RTLD_NOW);
		void (*work)(long) = (void (*)(long))dlsym(library, "library_work");

		trace_step(0, round);
		work(round);
		dlclose(library);
	}
	trace_step(0, 2);
}

static void park(void)
{
	RDMATRACE_ENTRY(step, step) *records =
		rdmatrace_park(RDMATRACE_ID(step, step), sizeof(*records), 4);
	void *dropped = rdmatrace_park(RDMATRACE_ID(step, step), sizeof(*records), 1);

	rdmatrace_set_live(dropped, true);
	rdmatrace_unpark(dropped);
	for (long i = 0; i < 4; i++) {
		records[i].who = 7;
		records[i].n = i;
		rdmatrace_set_live(&records[i], i % 2);
	}
	if (!fork()) {
		rdmatrace_set_live(&records[0], true);
		rdmatrace_unpark(records);
		_exit(0);
	}
	wait(NULL);
	wait_for_input();
}

__attribute__((always_inline)) static inline void inlined(void)
{
	trace_step(0, (long)rdmatrace_stack()); /* line of inlined */
}

__attribute__((noinline)) static void stack(void)
{
	inlined(); /* line of stack */
	printf("%d %d\n", rdmatrace_wants_all(),
	       rdmatrace_coarse_clock() && rdmatrace_coarse_clock() <= rdmatrace_clock());
}

/* A stray write over the header of the item that it has open. */
static void scribble(void)
{
	char *record = rdmatrace_reserve(16);

	memset(record - 16, 0xee, 32);
	rdmatrace_commit(record, RDMATRACE_ID(step, step));
	wait_for_input();
	emit(0, 2);
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*play)(void);
	} scenes[] = { { "threads", threads }, { "turns", turns },
		       { "family", family },   { "plain", plain },
		       { "detach", detach },   { "die", die },
		       { "flood", flood },     { "interrupted", interrupted },
		       { "load", load },       { "park", park },
		       { "stack", stack },     { "scribble", scribble } };

	arguments = argv + 2;
	for (size_t i = 0; argc > 1 && i < sizeof(scenes) / sizeof(scenes[0]); i++) {
		if (!strcmp(argv[1], scenes[i].name)) {
			scenes[i].play();
			return 0;
		}
	}
	return 2;
}
