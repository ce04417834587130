/*
 * Usage: post_cost [BATCHES]
 * Prints the CPU time that the posting thread spends on one short put, over the transport in
 * UCX_TLS. The endpoint leads back to its own worker. Only the posts are timed, in batches that fit
 * the ring.
 */
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#include "support.h"
#include "ucx_end.h"

enum { BATCH = 128, WARM_UP = 16, DEFAULT_BATCHES = 1000, MOST_BATCHES = 1000000 };
enum { BUFFER_SIZE = 4096, NAP_US = 50, NS_PER_S = 1000000000 };

static struct ucx_end end;
static uint64_t target;
static ucp_rkey_h rkey;

static void nap(void)
{
	usleep(NAP_US);
}

static double thread_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
	return (double)now.tv_sec * NS_PER_S + (double)now.tv_nsec;
}

/* A put that could not go straight into the ring fails here, and is never timed. */
static double time_puts(unsigned count)
{
	static const ucp_request_param_t at_once = { .op_attr_mask =
							     UCP_OP_ATTR_FLAG_FORCE_IMM_CMPL };
	static const uint64_t data = 1;
	double start = thread_ns();

	for (unsigned i = 0; i < count; i++)
		MUST(!ucp_put_nbx(end.ep, &data, sizeof(data), target, rkey, &at_once));
	return thread_ns() - start;
}

static ucp_mem_h connect_to_self(void)
{
	void *buffer = new_pages(BUFFER_SIZE), *key;
	ucp_address_t *address;
	ucp_mem_h memory;
	size_t size;

	end.when_idle = nap;
	ucx_open(&end, UCP_FEATURE_RMA);
	MUST(ucp_worker_get_address(end.worker, &address, &size) == UCS_OK);
	ucx_connect(&end, address, false);
	ucp_worker_release_address(end.worker, address);
	memory = ucx_map(&end, buffer, BUFFER_SIZE);
	MUST(ucp_rkey_pack(end.context, memory, &key, &size) == UCS_OK);
	MUST(ucp_ep_rkey_unpack(end.ep, key, &rkey) == UCS_OK);
	ucp_rkey_buffer_release(key);
	target = (uintptr_t)buffer;
	MUST(ucx_await(&end, ucp_put_nbx(end.ep, buffer, 1, target, rkey, &no_parameters)) ==
	     UCS_OK);
	MUST(ucx_flush(&end) == UCS_OK);
	return memory;
}

static int ascending(const void *left, const void *right)
{
	double a = *(const double *)left, b = *(const double *)right;

	return (a > b) - (a < b);
}

int main(int argc, char **argv)
{
	size_t batches = argc > 1 ? (size_t)number_between("BATCHES", argv[1], 1, MOST_BATCHES)
				  : DEFAULT_BATCHES;
	double *full = new_pages(batches * sizeof(double)),
	       *empty = new_pages(batches * sizeof(double));
	double sum = 0;
	ucp_mem_h memory;

	if (argc > 2)
		refuse_usage("[BATCHES]");
	memory = connect_to_self();
	for (size_t i = 0; i < batches; i++) {
		/* The wait for the last batch has cooled the caches. */
		time_puts(WARM_UP);
		empty[i] = time_puts(0);
		full[i] = time_puts(BATCH);
		sum += full[i];
		MUST(ucx_flush(&end) == UCS_OK);
	}
	qsort(full, batches, sizeof(double), ascending);
	qsort(empty, batches, sizeof(double), ascending);
	printf("post_ns min=%.3f median=%.3f mean=%.3f batches=%zu batch=%d\n",
	       (full[0] - empty[0]) / BATCH, (full[batches / 2] - empty[batches / 2]) / BATCH,
	       (sum / (double)batches - empty[batches / 2]) / BATCH, batches, BATCH);

	ucp_rkey_destroy(rkey);
	MUST(ucx_await(&end, ucp_ep_close_nbx(end.ep, &no_parameters)) == UCS_OK);
	MUST(ucp_mem_unmap(end.context, memory) == UCS_OK);
	ucx_close(&end);
	return 0;
}
