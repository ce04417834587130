// Link with: -libverbs -pthread
/*
 * Usage: hold_regions hold|time COUNT
 * hold: registers that many from a thread, prints them, and frees the first when its input ends.
 * time: registers and deregisters one that often, and prints the median of each in nanoseconds.
 */
#include <infiniband/verbs.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum { ACCESS = IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_REMOTE_READ, MOST = 10000, PAGE = 4096 };

static _Alignas(PAGE) char buffer[16 * PAGE];
static struct ibv_pd *pd;
static struct ibv_mr *first;
static size_t count;

static struct ibv_mr *register_range(size_t offset, size_t length)
{
	struct ibv_mr *mr = ibv_reg_mr(pd, buffer + offset, length, ACCESS);

	if (!mr) {
		perror("ibv_reg_mr");
		exit(3);
	}
	return mr;
}

static void *hold(void *unused)
{
	for (size_t i = 0; i < count; i++) {
		struct ibv_mr *mr = register_range(100, PAGE + i);

		first = first ? first : mr;
		printf("{\"kind\": \"region\", \"key\": \"0x%x\", \"lkey\": \"0x%x\", \"len\": "
		       "%zu, "
		       "\"addr\": \"%p\", \"pid\": %d}\n",
		       mr->rkey, mr->lkey, mr->length, mr->addr, getpid());
	}
	fflush(stdout);
	getchar();
	return unused;
}

static long now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return time.tv_sec * 1000000000 + time.tv_nsec;
}

static int compare(const void *a, const void *b)
{
	return (*(const long *)a > *(const long *)b) - (*(const long *)a < *(const long *)b);
}

static long median(long *times)
{
	qsort(times, count, sizeof(*times), compare);
	return times[count / 2];
}

static void time_calls(void)
{
	static long registering[MOST], deregistering[MOST];

	for (size_t i = 0; i < count; i++) {
		long start = now();
		struct ibv_mr *mr = register_range(0, PAGE);
		long middle = now();

		ibv_dereg_mr(mr);
		deregistering[i] = now() - middle;
		registering[i] = middle - start;
	}
	printf("%ld %ld\n", median(registering), median(deregistering));
}

int main(int argc, char **argv)
{
	struct ibv_device **devices = ibv_get_device_list(NULL);
	struct ibv_context *context = devices && *devices ? ibv_open_device(*devices) : NULL;
	pthread_t thread;

	count = argc == 3 ? strtoul(argv[2], NULL, 10) : 0;
	pd = context ? ibv_alloc_pd(context) : NULL;
	if (!pd || !count || count > MOST)
		return 2;
	if (strcmp(argv[1], "hold") != 0) {
		time_calls();
		return 0;
	}
	return pthread_create(&thread, NULL, hold, NULL) || pthread_join(thread, NULL) ||
	       ibv_dereg_mr(first);
}
