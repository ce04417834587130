#include "capture/kernel/port_counters.h"

#include "capture/host/host.h"

#define DEVICES "/sys/class/infiniband"

static const struct host_files this_host = { "" };

/* clang-format off */
static const char *const names[] = {
	/* mlx5 */
	"rnr_nak_retry_err", "out_of_buffer", "req_remote_access_errors", "resp_remote_access_errors",
	/* bnxt_re */
	"rnr_naks_rcvd", "remote_access_err", "res_rx_invalid_rkey", "res_tx_invalid_rkey",
	/* Soft-RoCE */
	"rcvd_rnr_err", "send_rnr_err", "retry_rnr_exceeded_err",
	/* hfi1 */
	"RnrNak",
};
/* clang-format on */

static bool read_counter(const struct port_counter *counter, uint64_t *value)
{
	struct host_text text = host_read(this_host, DEVICES "/%s/ports/%u/hw_counters/%s",
					  counter->device, counter->port, counter->name);

	*value = strtoull(text.text, NULL, 10);
	return is_digit(*text.text);
}

static void add_port(struct port_counters *counters, char *device, unsigned port)
{
	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		struct port_counter counter = { device, port, names[i], 0 };

		if (!read_counter(&counter, &counter.value))
			continue;
		counter.device = xstrdup(device);
		*vector_push(&counters->all) = counter;
	}
}

void port_counters_open(struct port_counters *counters)
{
	struct host_names devices = host_list(this_host, DEVICES);

	for (size_t i = 0; i < devices.count; i++) {
		struct host_names ports =
			host_list(this_host, DEVICES "/%s/ports", devices.items[i]);

		for (size_t j = 0; j < ports.count; j++)
			add_port(counters, devices.items[i],
				 (unsigned)strtoul(ports.items[j], NULL, 10));
		host_names_free(&ports);
	}
	host_names_free(&devices);
}

void port_counters_sample(struct port_counters *counters, struct capture *capture, uint64_t time)
{
	for (size_t i = 0; i < counters->all.count; i++) {
		struct port_counter *counter = &counters->all.items[i];
		uint64_t value;

		if (!read_counter(counter, &value))
			continue;
		if (value > counter->value)
			capture_add_fact_at(
				capture, time, FACT_COUNTER,
				(union fact_value[]){
					{ counter->device },
					{ .number = counter->port },
					{ counter->name },
					{ .number = (int64_t)value },
					{ .number = (int64_t)(value - counter->value) } });
		counter->value = value;
	}
}

void port_counters_free(struct port_counters *counters)
{
	for (size_t i = 0; i < counters->all.count; i++)
		free(counters->all.items[i].device);
	free(counters->all.items);
}
