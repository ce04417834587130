#include "model/io/earlier.h"

#include "base/units.h"
#include "model/connection/outage.h"
#include "model/io/io.h"

/* The RPC clients of one server share a transport, and so each has the same count. */
void earlier_io_counted(struct origin *origin, const struct event *event, struct io_source *source,
			uint32_t count, uint64_t took)
{
	struct route *route = source->route;

	if (!route || (route->earlier_io.counted_at && route->earlier_io.count >= count))
		return;
	route->earlier_io.counted_at = origin->now;
	route->earlier_io.counted_by = origin->now + took;
	route->earlier_io.count = count;
	route->earlier_io.source = source;
	evidence_clear(&source->earlier);
	evidence_add(&source->earlier, event, "they await their answers");
}

void earlier_io_ended(struct origin *origin, struct io_source *source, uint64_t began)
{
	struct route *route = source->route;

	if (likely(!route || !route->earlier_io.count) || began > route->earlier_io.counted_by)
		return;
	/* An RPC's end has its times, and an NVMe command's has none. */
	if (!began && source->kind == CLIENT_NVME && route->earlier_io.source == source)
		earlier_io_judge(origin, source);
	route->earlier_io.count--;
	route->earlier_io.is_told |= source->kind == CLIENT_NVME && !began;
}

void earlier_io_judge(struct origin *origin, const struct io_source *source)
{
	const struct route *route = source->route;

	if (!route || route->earlier_io.source != source || !route->earlier_io.count ||
	    route->earlier_io.is_told)
		return;

	struct stretch wait = { route->earlier_io.counted_at, origin->now };
	uint32_t count = route->earlier_io.count;
	bool is_nvme = source->kind == CLIENT_NVME;
	const char *peer = route_peer_name(origin, route);

	if (elapsed(wait.start, wait.end) < origin_threshold(origin, MODEL_io, SLOW_IO) ||
	    outage_share(route, wait) || !(origin->seen & (is_nvme ? SEES_NVME_END : SEES_RPC_END)))
		return;

	bool is_lossy = spell_shows_loss(link_spell_in(origin, route->port, SPELL_LOSS, wait));

	origin->rdma_events += !origin->rdma_events;
	claim(origin,
	      &(struct claim){
		      .rule = RULE_SLOW_IO,
		      .cause = "earlier",
		      .blame = (uintptr_t)peer,
		      .lasts = origin->is_finished,
		      .object = &(struct object){ .peer = peer, .device = route->port.device },
		      .evidence = &source->earlier,
		      .absence = &(struct absence){ .since = wait.start } },
	      "%s %s%s to %s %s already waiting when the recording began, and had no answer in the "
	      "%s that followed. %s",
	      show_count(count).text, is_nvme ? "NVMe command" : "NFS call", plural(count), peer,
	      count == 1 ? "was" : "were", show_duration(wait.end - wait.start).text,
	      is_lossy ? "The port retransmitted meanwhile, which points to the wire."
		       : "The connection is up and the port shows no lost packets, which points to "
			 "the server.");
}
