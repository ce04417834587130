/*
 * Two UCX processes with one planted fault. The owner maps a buffer and hands out its key, and the
 * writer uses it. Lines that start with "truth" say what really happened. UCX's own variables pick
 * the transport, the device and the GID. docs/internals/software-nic.md describes the arguments.
 */
#include <getopt.h>
#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "support.h"
#include "ucx_end.h"

#define USAGE "MODE [OPERATION] [--wrap] [--handler] [--hang SECONDS]"

enum { SIZE = 1 << 20, LARGE = 64 << 10, MEDIUM = 2 << 10, TAG = 7 };
enum { ADDRESS_ROOM = 4096, KEY_ROOM = 1024, NAP_US = 50 };
/* A short put of this size takes three blocks or more, so these run past a 16-bit count of blocks.
 */
enum { WRAP_PUTS = 22000, WRAP_SIZE = 112, WRAP_PUTS_PER_FLUSH = 2 };
/* What the buffer holds at first, and what the writer's data is before and at the fault. */
enum { OWNERS_BYTE = 'O', FIRST_BYTE = 'A', SECOND_BYTE = 'B' };

static enum { CLEAN, PAST_END, STALE_RKEY, KILLED, HANG } mode;
static const char *const modes[] = { "clean", "past-end", "stale-rkey", "killed", "hang" };

enum kind { PUT, GET, ATOMIC, FETCHING_ATOMIC };
static const char *const verbs[] = { "puts", "gets", "updates", "updates" };

static const struct operation {
	const char *name;
	enum kind kind;
	unsigned size;
	ucp_atomic_op_t atomic;
} operations[] = {
	{ "put", PUT, LARGE, 0 },
	{ "put-bcopy", PUT, MEDIUM, 0 },
	{ "put-short", PUT, 16, 0 },
	{ "get", GET, LARGE, 0 },
	{ "get-bcopy", GET, MEDIUM, 0 },
	{ "get-short", GET, 16, 0 },
	{ "atomic", ATOMIC, 8, UCP_ATOMIC_OP_ADD },
	{ "atomic32", ATOMIC, 4, UCP_ATOMIC_OP_ADD },
	{ "atomic-fetch", FETCHING_ATOMIC, 8, UCP_ATOMIC_OP_ADD },
	{ "atomic-swap", FETCHING_ATOMIC, 8, UCP_ATOMIC_OP_SWAP },
	{ "atomic-cswap", FETCHING_ATOMIC, 8, UCP_ATOMIC_OP_CSWAP },
}, *operation = operations;

static bool wraps, has_handler, may_nap;
static double hang_seconds = 8;
static struct ucx_end end;
static int line;    /* A socket to the other process. */
static pid_t owner; /* 0 in the owner itself. */

static bool is_atomic(void)
{
	return operation->kind == ATOMIC || operation->kind == FETCHING_ATOMIC;
}

static bool is_to_fail(void)
{
	return mode != CLEAN && mode != HANG;
}

static bool survives_fault(void)
{
	return has_handler && is_to_fail();
}

static void when_idle(void)
{
	char byte;

	/* The owner does not outlive a writer that has failed. */
	if (!owner && !recv(line, &byte, 1, MSG_DONTWAIT | MSG_PEEK))
		exit(0);
	/* Where cores are few, spinning would starve a NIC made of software. */
	if (may_nap)
		usleep(NAP_US);
}

static void tell(const void *data, size_t size)
{
	MUST(send(line, data, size, MSG_NOSIGNAL) == (ssize_t)size);
}

static void hear(void *data, size_t room)
{
	ssize_t size;

	while ((size = recv(line, data, room, MSG_DONTWAIT)) < 0)
		ucx_progress(&end);
	if (!size)
		exit(owner ? EXIT_UNPLANNED : 0);
}

static void meet(void)
{
	char byte = 0;

	tell(&byte, 1);
	hear(&byte, 1);
}

static void connect_to_peer(void)
{
	static char theirs[ADDRESS_ROOM];
	ucp_address_t *mine;
	size_t length;

	end.when_idle = when_idle;
	ucx_open(&end, UCP_FEATURE_TAG | UCP_FEATURE_RMA |
			       (is_atomic() ? UCP_FEATURE_AMO32 | UCP_FEATURE_AMO64 : 0));
	MUST(ucp_worker_get_address(end.worker, &mine, &length) == UCS_OK);
	tell(mine, length);
	hear(theirs, sizeof(theirs));
	ucp_worker_release_address(end.worker, mine);
	ucx_connect(&end, theirs, has_handler);
}

static void hand_out(ucp_mem_h memory, char *buffer)
{
	size_t size;
	void *key;

	MUST(ucp_rkey_pack(end.context, memory, &key, &size) == UCS_OK);
	printf("truth owner pid=%d maps %p+%d\n", getpid(), (void *)buffer, SIZE);
	tell(&buffer, sizeof(buffer));
	tell(key, size);
	ucp_rkey_buffer_release(key);
}

static char last_byte_expected(void)
{
	if (operation->kind == GET)
		return OWNERS_BYTE;
	if (is_atomic() && operation->atomic == UCP_ATOMIC_OP_ADD)
		return (char)(OWNERS_BYTE + SECOND_BYTE);
	/* A compare-and-swap finds other bytes than it compares with. */
	return is_atomic() && operation->atomic == UCP_ATOMIC_OP_CSWAP ? OWNERS_BYTE : SECOND_BYTE;
}

static void own(void)
{
	char *buffer = memset(new_pages(SIZE), OWNERS_BYTE, SIZE), *message = new_pages(SIZE);
	ucp_mem_h memory = ucx_map(&end, buffer, SIZE);

	hand_out(memory, buffer);
	meet();
	may_nap = false;
	MUST(buffer[LARGE - 1] == FIRST_BYTE);
	MUST(ucx_flush(&end) == UCS_OK);
	if (mode == STALE_RKEY)
		MUST(ucp_mem_unmap(end.context, memory) == UCS_OK);
	meet();
	if (mode == KILLED)
		raise(SIGKILL);
	if (mode == HANG) {
		printf("truth owner pid=%d stops polling for %g s\n", getpid(), hang_seconds);
		sleep_seconds(hang_seconds);
	}
	if (survives_fault()) {
		meet();
	} else {
		MUST(ucx_await(&end, ucp_tag_recv_nbx(end.worker, message, SIZE, TAG, ~(ucp_tag_t)0,
						      &no_parameters)) == UCS_OK);
		MUST(buffer[SIZE - 1] == last_byte_expected() && message[SIZE - 1] == SECOND_BYTE);
	}
	if (mode != STALE_RKEY)
		MUST(ucp_mem_unmap(end.context, memory) == UCS_OK);
}

static void put(const char *data, size_t size, uint64_t remote, ucp_rkey_h rkey)
{
	MUST(ucx_await(&end, ucp_put_nbx(end.ep, data, size, remote, rkey, &no_parameters)) ==
	     UCS_OK);
}

static void start_flush(void)
{
	ucs_status_ptr_t request = ucp_ep_flush_nbx(end.ep, &no_parameters);

	MUST(!UCS_PTR_IS_ERR(request));
	if (request)
		ucp_request_free(request);
}

/* UCX asks for few CQEs by itself. Each flush asks for one, so that the CQ wraps too. */
static void wrap_rings(const char *data, uint64_t remote, ucp_rkey_h rkey)
{
	for (unsigned i = 1; i <= WRAP_PUTS; i++) {
		put(data, WRAP_SIZE, remote, rkey);
		if (i % WRAP_PUTS_PER_FLUSH == 0)
			start_flush();
	}
	MUST(ucx_flush(&end) == UCS_OK);
	printf("truth wrap puts=%d bytes=%d\n", WRAP_PUTS, WRAP_PUTS * WRAP_SIZE);
}

static ucs_status_ptr_t start_operation(const char *data, char *fetched, uint64_t remote,
					ucp_rkey_h rkey)
{
	ucp_request_param_t atomic = { .op_attr_mask = UCP_OP_ATTR_FIELD_DATATYPE,
				       .datatype = ucp_dt_make_contig(operation->size),
				       .reply_buffer = fetched };

	if (operation->kind == PUT)
		return ucp_put_nbx(end.ep, data, operation->size, remote, rkey, &no_parameters);
	if (operation->kind == GET)
		return ucp_get_nbx(end.ep, fetched, operation->size, remote, rkey, &no_parameters);
	if (operation->kind == FETCHING_ATOMIC)
		atomic.op_attr_mask |= UCP_OP_ATTR_FIELD_REPLY_BUFFER;
	return ucp_atomic_op_nbx(end.ep, operation->atomic, data, 1, remote, rkey, &atomic);
}

/* An atomic must be aligned, and so cannot straddle the end. */
static uint64_t offset_of_operation(void)
{
	if (mode != PAST_END)
		return SIZE - operation->size;
	return is_atomic() ? SIZE : SIZE - operation->size / 2;
}

static ucs_status_t operate(const char *data, uint64_t remote, ucp_rkey_h rkey)
{
	bool fetches = operation->kind == GET || operation->kind == FETCHING_ATOMIC;
	char *fetched = new_pages(LARGE);
	ucs_status_t status;

	printf("truth writer pid=%d %s %#" PRIx64 "+%u\n", getpid(), verbs[operation->kind], remote,
	       operation->size);
	status = ucx_await(&end, start_operation(data, fetched, remote, rkey));
	if (status == UCS_OK)
		status = ucx_flush(&end);
	if (status == UCS_OK && is_to_fail()) {
		fputs("ucx_faults: no NIC refused that. UCX does it in software over shared memory "
		      "and"
		      " TCP, and atomics over rc_v too\n",
		      stderr);
		exit(EXIT_UNPLANNED);
	}
	MUST(status != UCS_OK || !fetches || fetched[operation->size - 1] == OWNERS_BYTE);
	return status;
}

static void write_to_owner(void)
{
	char *data = memset(new_pages(SIZE), FIRST_BYTE, SIZE), key[KEY_ROOM];
	ucs_status_t status;
	uint64_t remote;
	ucp_rkey_h rkey;

	hear(&remote, sizeof(remote));
	hear(key, sizeof(key));
	MUST(ucp_ep_rkey_unpack(end.ep, key, &rkey) == UCS_OK);
	put(data, LARGE, remote, rkey);
	MUST(ucx_flush(&end) == UCS_OK);
	if (wraps)
		wrap_rings(data, remote, rkey);
	may_nap = false;
	meet();
	meet();

	if (mode == KILLED)
		MUST(read(line, key, 1) == 0);
	memset(data, SECOND_BYTE, SIZE);
	status = operate(data, remote + offset_of_operation(), rkey);
	if (survives_fault()) {
		while (end.failure == UCS_OK)
			ucx_progress(&end);
		printf("truth handler status=%d (%s)\n", end.failure,
		       ucs_status_string(end.failure));
		if (mode != KILLED)
			meet();
	} else {
		MUST(status == UCS_OK);
		MUST(ucx_await(&end, ucp_tag_send_nbx(end.ep, data, SIZE, TAG, &no_parameters)) ==
		     UCS_OK);
	}
	ucp_rkey_destroy(rkey);
}

static void disconnect(void)
{
	static const ucp_request_param_t by_force = { .op_attr_mask = UCP_OP_ATTR_FIELD_FLAGS,
						      .flags = UCP_EP_CLOSE_FLAG_FORCE };

	if (survives_fault()) {
		ucx_await(&end, ucp_ep_close_nbx(end.ep, &by_force));
	} else {
		meet();
		MUST(ucx_await(&end, ucp_ep_close_nbx(end.ep, &no_parameters)) == UCS_OK);
		meet();
	}
	end.when_idle = NULL;
	ucx_close(&end);
}

static void read_arguments(int argc, char **argv)
{
	static const struct option options[] = { { "wrap", no_argument, NULL, 'w' },
						 { "handler", no_argument, NULL, 'e' },
						 { "hang", required_argument, NULL, 'h' },
						 { 0 } };

	for (int option; (option = getopt_long(argc, argv, "", options, NULL)) != -1;) {
		if (option == 'w')
			wraps = true;
		else if (option == 'e')
			has_handler = true;
		else if (option == 'h')
			hang_seconds = number_between("--hang", optarg, 0, LONGEST_SLEEP);
		else
			refuse_usage(USAGE);
	}
	if (optind == argc || argc - optind > 2)
		refuse_usage(USAGE);
	mode = CHOOSE("mode", argv[optind], modes);
	if (argv[optind + 1])
		operation += CHOOSE("operation", argv[optind + 1], operations);
}

static void configure_ucx(void)
{
	/* With its cache, UCX keeps an unmapped buffer registered. Newer versions use the second.
	 */
	if (mode == STALE_RKEY) {
		setenv("UCX_IB_REG_METHODS", "direct", 0);
		setenv("UCX_RCACHE_ENABLE", "n", 0);
	}
	/* So that each operation is one request, of the kind that its name says. */
	setenv("UCX_ZCOPY_THRESH", "16k", 0);
	if (is_atomic())
		setenv("UCX_ATOMIC_MODE", "device", 0);
}

int main(int argc, char **argv)
{
	int ends[2], status;

	read_arguments(argc, argv);
	configure_ucx();
	may_nap = wraps;
	setlinebuf(stdout);
	MUST(!socketpair(AF_UNIX, SOCK_SEQPACKET, 0, ends));
	MUST((owner = fork()) >= 0);
	line = ends[owner == 0];
	close(ends[owner != 0]);

	connect_to_peer();
	if (owner)
		write_to_owner();
	else
		own();
	disconnect();
	if (!owner)
		return 0;
	MUST(wait(&status) == owner && (mode == KILLED || !status));
	if (!survives_fault())
		puts("truth all data arrived");
	return 0;
}
