#include "capture/kernel/lookout.h"

#include "capture/kernel/clients.h"
#include "capture/kernel/inventory.h"
#include "capture/kernel/ports.h"

struct lookout {
	struct capture *capture;
	struct ports ports;
	struct clients clients;
};

struct lookout *lookout_new(struct capture *capture)
{
	struct lookout *lookout = xmalloc(sizeof(*lookout));

	/* So that counters which never rise prove something, also once a ring has wrapped. */
	capture_add_fact(capture, FACT_ENABLED,
			 (union fact_value[]){ { FACT_SYSTEM ":rdmatrace_port" } });
	*lookout = (struct lookout){ .capture = capture };
	return lookout;
}

void lookout_take_stock(struct lookout *lookout, uint64_t time)
{
	struct error why;

	ports_sample(&lookout->ports, lookout->capture, time, true);
	/* With no device there is nothing to list, and asking would load ib_core. */
	if (lookout->ports.devices.count &&
	    inventory_take_connections(lookout->capture, time, &why))
		capture_add_fact_at(
			lookout->capture, time, FACT_UNAVAILABLE,
			(union fact_value[]){ { "earlier-connections" }, { why.text } });
	clients_sample(&lookout->clients, lookout->capture, time, true);
	clients_count_waiting(&lookout->clients, lookout->capture);
}

void lookout_sample(struct lookout *lookout, uint64_t time)
{
	ports_sample(&lookout->ports, lookout->capture, time, false);
	clients_sample(&lookout->clients, lookout->capture, time, false);
}

void lookout_finish(struct lookout *lookout, uint64_t time)
{
	ports_sample(&lookout->ports, lookout->capture, time, true);
	clients_sample(&lookout->clients, lookout->capture, time, false);
}

void lookout_free(struct lookout *lookout)
{
	if (!lookout)
		return;
	ports_free(&lookout->ports);
	clients_free(&lookout->clients);
	free(lookout);
}
