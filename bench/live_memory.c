/*
 * The memory of the live loop over ten million events: the live source, the drivers, the models
 * and the exporter, as `metrics` runs them. Built pages stand in for the kernel's. Every object
 * is new, as on a host where short jobs come and go, and some of them have faults.
 */
#include <arpa/inet.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/resource.h>

#include "capture/kernel/live_source.h"
#include "drivers/dispatch.h"
#include "model/connection/display.h"
#include "model/io/display.h"
#include "model/pin/pin.h"
#include "model/region/region.h"
#include "model/rnr/rnr.h"
#include "view/metrics/metrics.h"

enum { EVENTS = 10000000, STEPS = 10, FIELDS = 8, EVENTS_A_SECOND = 50000 };
enum {
	MAP,
	POST,
	INVALIDATE,
	UNMAP,
	REGISTER,
	DEREGISTER,
	EXIT,
	INSERT,
	PIN_GONE,
	RELEASE,
	NAK,
	TIMEOUT,
	REMOVE,
	REQUEST,
	SEND,
	REPLY,
	ACCOUNT,
	SETUP,
	COMPLETE,
	CM_EVENT,
	CM_DISCONNECT,
	CM_DESTROY,
	KINDS
};

#define WINDOW "task_id client_id mr_id handle length offset nents"

#define ENDS "srcaddr dstaddr"

/* Each field has eight bytes. These are strings or addresses, and the rest are numbers. */
#define ARRAYS "dev procname " ENDS

static const struct {
	const char *system, *name, *fields;
} kinds[KINDS] = {
	{ "rpcrdma", "xprtrdma_mr_map", WINDOW },
	{ "rpcrdma", "xprtrdma_mr_fastreg", WINDOW },
	{ "rpcrdma", "xprtrdma_mr_reminv", WINDOW },
	{ "rpcrdma", "xprtrdma_mr_unmap", WINDOW },
	{ "verbs", "verbs_reg_mr",
	  "proc mr lkey rkey length dev pd addr iova access kind duration stack" },
	{ "verbs", "verbs_dereg_mr", "proc mr error stack dev" },
	{ "rdmatrace", "rdmatrace_exit", "proc how" },
	{ "hfi1_mmu", "hfi1_mmu_rb_insert", "addr len refcount" },
	{ "hfi1_mmu", "hfi1_mmu_mem_invalidate", "addr len refcount" },
	{ "hfi1_mmu", "hfi1_mmu_release_node", "addr len refcount" },
	{ "rvt_qp", "rvt_rnrnak_add", "qpn hrtimer to dev" },
	{ "rvt_qp", "rvt_rnrnak_timeout", "qpn hrtimer to dev" },
	{ "rvt_qp", "rvt_qpremove", "qpn dev" },
	{ "sunrpc", "rpc_request", "task_id client_id procname" },
	{ "rpcrdma", "xprtrdma_post_send", "task_id client_id completion_id cq_id" },
	{ "rpcrdma", "xprtrdma_reply", "task_id client_id xid" },
	{ "sunrpc", "rpc_stats_latency", "task_id client_id xid rtt execute backlog procname" },
	{ "nvme", "nvme_setup_cmd", "ctrl_id qid cid opcode fctype" },
	{ "nvme", "nvme_complete_rq", "ctrl_id qid cid status result" },
	{ "rdma_cma", "cm_event_handler", ENDS " event status" },
	{ "rdma_cma", "cm_disconnect", ENDS },
	{ "rdma_cma", "cm_id_destroy", ENDS },
};

struct load {
	struct page_builder pages;
	uint64_t time, events;
	int32_t pid;
};

static void add_format(struct capture *capture, unsigned kind)
{
	char *names = xstrdup(kinds[kind].fields), *rest = names;
	struct buf text = { 0 };
	unsigned offset = 8;

	buf_addf(&text,
		 "name: %s\nID: %u\nformat:\n"
		 "\tfield:unsigned short common_type;\toffset:0;\tsize:2;\tsigned:0;\n"
		 "\tfield:int common_pid;\toffset:4;\tsize:4;\tsigned:1;\n\n",
		 kinds[kind].name, kind + 1);
	for (const char *name; (name = strsep(&rest, " ")); offset += 8) {
		bool is_array = strstr(ARRAYS, name) && strcmp(name, "addr") != 0 &&
				strcmp(name, "proc") != 0;

		buf_addf(&text, "\tfield:%s %s%s;\toffset:%u;\tsize:8;\tsigned:0;\n",
			 is_array ? "char" : "u64", name, is_array ? "[8]" : "", offset);
	}
	buf_adds(&text, "\nprint fmt: \"\"\n");
	*vector_push(&capture->catalogue.formats) =
		(struct stored_format){ (char *)kinds[kind].system, buf_string(&text) };
	free(names);
}

static void emit(struct load *load, unsigned kind, const uint64_t values[FIELDS])
{
	struct {
		uint16_t type, flags;
		int32_t pid;
		uint64_t values[2 * FIELDS];
	} record = { (uint16_t)(kind + 1), 0, load->pid, { 0 } };

	memcpy(record.values, values, FIELDS * sizeof(*values));
	page_builder_add(&load->pages, load->time += NS_PER_S / EVENTS_A_SECOND, &record,
			 sizeof(record));
	load->events++;
}

/* The start of a struct sockaddr_in. */
static uint64_t ipv4(uint64_t host, uint64_t port)
{
	const struct sockaddr_in address = { AF_INET, htons((uint16_t)port),
					     .sin_addr.s_addr =
						     htonl((uint32_t)(0x0a000000 + host)) };
	uint64_t start;

	memcpy(&start, &address, sizeof(start));
	return start;
}

/* Each connection has a new port, and goes to one of 500 peers. Some are refused, and some lost. */
static void emit_connection(struct load *load, uint64_t number)
{
	uint64_t own = ipv4(0, 32768 + number % 28000), peer = ipv4(1 + number % 500, 4420);

	emit(load, CM_EVENT, (uint64_t[FIELDS]){ own, peer, CM_ADDR_RESOLVED });
	emit(load, CM_EVENT,
	     (uint64_t[FIELDS]){ own, peer, number % 7 ? CM_ESTABLISHED : CM_REJECTED, 8 });
	emit(load, CM_DISCONNECT, (uint64_t[FIELDS]){ own, peer });
	if (number % 11 == 0)
		emit(load, CM_EVENT, (uint64_t[FIELDS]){ own, peer, CM_DEVICE_REMOVAL });
	emit(load, CM_DESTROY, (uint64_t[FIELDS]){ own, peer });
}

/* One RPC in 5,000 was slow. */
static void emit_io(struct load *load, uint64_t round)
{
	uint64_t took = round % 5000 ? 100 : 2000000;

	for (unsigned kind = took > 100 ? REPLY : REQUEST; kind <= ACCOUNT; kind++)
		emit(load, kind,
		     (uint64_t[FIELDS]){ round, 1, kind == REQUEST ? 0 : round, took, took });
	emit(load, SETUP, (uint64_t[FIELDS]){ round % 4, 1, round & 0xffff, 2 });
	emit(load, COMPLETE, (uint64_t[FIELDS]){ round % 4, 1, round & 0xffff });
}

static void emit_round(struct load *load, uint64_t round)
{
	uint64_t process = (uint64_t)(load->pid = (int32_t)(round / 4 + 1)), mr = round / 10;
	const uint64_t window[FIELDS] = { round & 0xffff,	1,    mr,
					  mr << 8 | round % 10, 4096, round << 32 };

	for (unsigned kind = MAP; kind <= UNMAP; kind++)
		emit(load, kind, window);
	emit(load, REGISTER, (uint64_t[FIELDS]){ process, round, round, round, 4096 });
	if (round % 1000)
		emit(load, DEREGISTER, (uint64_t[FIELDS]){ process, round });
	for (unsigned kind = INSERT; kind <= RELEASE; kind++)
		emit(load, kind, (uint64_t[FIELDS]){ round << 12, 4096, RELEASE - kind });
	for (unsigned kind = NAK; kind <= REMOVE; kind++)
		emit(load, kind,
		     (uint64_t[FIELDS]){ round & 0xffffff, kind == REMOVE ? 0 : round + 1, 10 });
	emit_io(load, round);
	if (round % 4 == 0)
		emit_connection(load, round / 4);
	if (round % 4 == 3)
		emit(load, EXIT, (uint64_t[FIELDS]){ process });
}

static void pump(struct source *source, struct origin *origin)
{
	struct error error;

	for (enum source_status status; (status = source->next(source, &error)) <= SOURCE_GAP;)
		status == SOURCE_EVENT ? dispatch_event(&source->event)
				       : origin_gap(origin, &source->gap);
}

static long peak_kib(void)
{
	struct rusage usage;

	getrusage(RUSAGE_SELF, &usage);
	return usage.ru_maxrss;
}

int main(void)
{
	/* The source only looks whether there is an instance, to tell if more may come. */
	static struct capture capture = { .instance = (struct instance *)&capture };
	static struct metrics metrics = { .max_processes = 50 };
	struct job *job = job_new(&default_settings, (struct observer){ 0 });
	struct dispatch *dispatch = dispatch_new();
	struct buf page = { 0 };
	long peaks[STEPS + 1] = { 0 };

	capture.layout = page_layout_native(4096);
	*vector_push(&capture.cpus) = (struct captured_cpu){ .fd = -1 };
	for (unsigned kind = 0; kind < KINDS; kind++)
		add_format(&capture, kind);

	struct source *source = live_source_open(&capture, "bench", dispatch_selector(dispatch));
	struct load load = { page_builder_open(&capture.layout, 0,
					       &capture.listeners.items[0]->pages),
			     NS_PER_S, 0, 0 };
	struct origin *origin = job_add(job, &source->trace);

	dispatch_attach(dispatch, origin);
	for (uint64_t round = 0, second = 1; load.events < EVENTS; second++) {
		while (load.events < second * EVENTS_A_SECOND)
			emit_round(&load, round++);
		page_builder_flush(&load.pages);
		capture.cpus.items[0].complete_until = load.time + 1;
		pump(source, origin);
		job_settle(job);
		page.length = 0;
		metrics_write(&metrics, &page, job);
		peaks[(load.events - EVENTS_A_SECOND / 2) / (EVENTS / STEPS) + 1] = peak_kib();
	}
	for (size_t step = 1; step <= STEPS; step++)
		printf("%2zu million events: %6ld KiB at the peak\n", step, peaks[step]);
	printf("%" PRIu64 " region uses, %" PRIu64 " pins, %" PRIu64 " waits, %zu findings\n",
	       region_totals(origin)->uses, pin_totals(origin)->inserts, rnr_totals(origin)->waits,
	       job->findings.list.count);
	printf("%" PRIu64 " I/Os, %" PRIu64 " connections\n",
	       ((struct io_totals *)origin->totals[MODEL_io])->count,
	       ((struct connection_totals *)origin->totals[MODEL_connection])->count);

	long half_way = peaks[STEPS / 2];

	printf("the last peak is %.2f times that at half way\n",
	       (double)peaks[STEPS] / (double)half_way);
	return 0;
}
