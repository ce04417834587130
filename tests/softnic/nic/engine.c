#include "engine.h"

#include <pthread.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "event.h"
#include "link.h"
#include "requester.h"

/* Nothing announces a doorbell, so the engine naps, and for longer the longer it has been idle. */
enum { SHORTEST_NAP_NS = 15000, LONGEST_NAP_NS = 1000000, NAP_GROWTH_DIVISOR = 4 };
enum { SLICE_NS = 100000, TIMER_SLACK_NS = 1000, LAST_ACK_SECONDS = 2 };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static int cancel_state;
static pid_t owner; /* The process whose engine runs. */

void engine_lock(void)
{
	int state;

	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &state);
	pthread_mutex_lock(&lock);
	cancel_state = state;
}

void engine_unlock(void)
{
	int state = cancel_state;

	pthread_mutex_unlock(&lock);
	pthread_setcancelstate(state, NULL);
}

bool engine_is_ours(void)
{
	pid_t pid = __atomic_load_n(&owner, __ATOMIC_RELAXED);

	return pid && pid == getpid();
}

/* With a short time slice, Linux 6.12 and later let us in ahead of threads that spin on a CQ. */
static void ask_for_prompt_wakeups(void)
{
	struct {
		uint32_t size, policy;
		uint64_t flags;
		int32_t nice;
		uint32_t priority;
		uint64_t runtime, deadline, period;
	} attr = { .size = sizeof(attr), .runtime = SLICE_NS };

	syscall(SYS_sched_setattr, 0, &attr, 0);
	prctl(PR_SET_TIMERSLACK, TIMER_SLACK_NS);
}

static bool run_queues(void)
{
	bool busy = false;

	for (struct qp *qp = object_first(QP); qp; qp = object_next(qp))
		busy |= requester_run(qp);
	for (struct cq *cq = object_first(CQ); cq; cq = object_next(cq))
		cq_watch(cq);
	for (struct channel *channel = object_first(CHANNEL); channel;
	     channel = object_next(channel))
		outbox_flush(&channel->out);
	return busy;
}

static void *run(void *unused)
{
	static struct pollfd fds[MAX_POLLED];
	struct timespec nap = { 0, SHORTEST_NAP_NS };
	unsigned count = 0;

	prctl(PR_SET_NAME, "softnic");
	ask_for_prompt_wakeups();
	for (;;) {
		bool busy;

		engine_lock();
		busy = links_serve(fds, count);
		busy |= run_queues();
		count = links_to_poll(fds);
		engine_unlock();
		nap.tv_nsec =
			busy ? SHORTEST_NAP_NS
			     : MIN(nap.tv_nsec + nap.tv_nsec / NAP_GROWTH_DIVISOR, LONGEST_NAP_NS);
		ppoll(fds, count, &nap, NULL);
	}
	return unused;
}

static void after_fork_in_child(void)
{
	if (owner) {
		objects_forget();
		links_forget();
		owner = 0;
	}
	engine_unlock();
}

int engine_start(void)
{
	pthread_attr_t attr;
	pthread_t thread;
	sigset_t all;
	unsigned slot;
	int error;

	if (owner)
		return 0;
	error = links_open(&slot);
	if (error)
		return error;
	objects_start(slot);
	sigfillset(&all);
	pthread_attr_init(&attr);
	pthread_attr_setsigmask_np(&attr, &all);
	pthread_attr_setdetachstate(&attr, PTHREAD_CREATE_DETACHED);
	error = pthread_create(&thread, &attr, run, NULL);
	pthread_attr_destroy(&attr);
	if (error)
		links_forget();
	else
		__atomic_store_n(&owner, getpid(), __ATOMIC_RELAXED);
	return error;
}

__attribute__((constructor)) static void begin(void)
{
	pthread_atfork(engine_lock, engine_unlock, after_fork_in_child);
}

/* A program may exit as soon as it sees a message. Let the engine send the ACK for that first. */
__attribute__((destructor)) static void end(void)
{
	struct timespec limit = { time(NULL) + LAST_ACK_SECONDS, 0 };

	if (engine_is_ours() && !pthread_mutex_timedlock(&lock, &limit))
		pthread_mutex_unlock(&lock);
}
