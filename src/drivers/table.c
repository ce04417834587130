#include "drivers/driver.h"

extern const struct driver rpcrdma_driver, rpcrdma_connection_driver, svcrdma_driver;
extern const struct driver rdma_core_driver, rdmavt_mr_driver, rdmavt_rnr_driver, hfi1_driver,
	hns_driver, pincache_driver, recording_driver, job_driver, rings_driver;
extern const struct driver verbs_memory_driver, verbs_qp_driver, verbs_request_driver,
	verbs_object_driver, verbs_call_driver;
extern const struct driver rpcrdma_calls_driver, rdma_cma_driver, nvme_driver, lookout_driver;
extern const struct driver probes_mr_driver, probes_bare_driver, probes_rnr_driver;
extern const struct driver nccl_log_driver, ucx_log_driver, mlx5_log_driver, perftest_log_driver,
	kernel_log_driver;

const struct driver *const drivers[] = {
	&rpcrdma_driver,       &rpcrdma_connection_driver,
	&rpcrdma_calls_driver, &svcrdma_driver,
	&nvme_driver,	       &rdma_cma_driver,
	&lookout_driver,       &rdma_core_driver,
	&rdmavt_mr_driver,     &rdmavt_rnr_driver,
	&hfi1_driver,	       &hns_driver,
	&pincache_driver,      &recording_driver,
	&verbs_memory_driver,  &verbs_qp_driver,
	&verbs_request_driver, &verbs_object_driver,
	&verbs_call_driver,    &probes_mr_driver,
	&probes_bare_driver,   &probes_rnr_driver,
	&job_driver,	       &rings_driver,
	&nccl_log_driver,      &ucx_log_driver,
	&mlx5_log_driver,      &perftest_log_driver,
	&kernel_log_driver,
};

const size_t driver_count = ARRAY_SIZE(drivers);

const struct driver_event *driver_find_event(const char *system, const char *name, size_t *driver)
{
	for (*driver = 0; *driver < driver_count; ++*driver) {
		for (const struct driver_event *event = drivers[*driver]->events; event->name;
		     event++) {
			const char *own = driver_event_system(drivers[*driver], event);

			if (!strcmp(event->name, name) &&
			    (system ? !strcmp(own, system) : !driver_reads_logs(drivers[*driver])))
				return event;
		}
	}
	return NULL;
}

struct decoder *driver_decoder(const struct driver *driver, const struct driver_event *event,
			       const struct event_type *type)
{
	return decoder_new(type, driver->fields, event->layouts, event->details);
}

bool driver_traces_module(const struct driver_call *call, int field)
{
	struct scan name = scan_of(record_text(&call->record, field));

	scan_char(&name, '"');
	return call->origin->seen & (SEES_NFS | SEES_MAP) &&
	       span_is(scan_word(&name), rpcrdma_driver.module);
}

static bool find_enum(struct span name, int64_t *value)
{
	for (size_t i = 0; i < driver_count; i++) {
		for (const struct enum_value *known = drivers[i]->enums; known && known->name;
		     known++) {
			if (span_is(name, known->name)) {
				*value = known->value;
				return true;
			}
		}
	}
	return false;
}

bool driver_knows_event(struct span name)
{
	char *copy = xstrndup(name.text, name.length);
	size_t driver;
	bool known = driver_find_event(NULL, copy, &driver);

	free(copy);
	return known;
}

static bool prints_blank_after(const struct event_type *type)
{
	size_t driver;
	const struct driver_event *entry = driver_find_event(type->system, type->name, &driver);

	return entry && entry->flags & EVENT_BLANK_AFTER;
}

void drivers_advise(struct trace *trace)
{
	trace->find_enum = find_enum;
	trace->is_known_event = driver_knows_event;
	trace->prints_blank_after = prints_blank_after;
}

void driver_recording_advice(struct buf *out)
{
	buf_adds(out, "Load the RDMA modules, run one of these as root while the problem happens, "
		      "and stop it with Ctrl-C:\n"
		      "rdmatrace record\n"
		      "trace-cmd record -i -C mono -b 16384");
	for (size_t i = 0; i < driver_count; i++)
		if (drivers[i]->trace_cmd_events)
			buf_addf(out, " %s", drivers[i]->trace_cmd_events);
}
