#include "model/io/slow.h"

#include "base/units.h"
#include "model/connection/outage.h"
#include "model/link/trouble.h"

/* Retransmissions that had gone on this long with no slow I/O are not what made one slow. */
static const uint64_t BACKGROUND = 10 * NS_PER_S;

struct reasoning {
	enum io_blame blame;
	struct spell *spell; /* of the same time; may be NULL */
};

static bool took_most_of(struct stretch wait, uint64_t part)
{
	return part >= elapsed(wait.start, wait.end) / 2;
}

static bool is_background(const struct spell *spell, struct stretch wait)
{
	return !spell->stalls.count && spell->time.start + BACKGROUND < wait.start;
}

static struct reasoning reason(const struct origin *origin, const struct io *io)
{
	struct stretch wait = io_wait(origin, io);
	struct port_name port = io->route ? io->route->port : (struct port_name){ 0 };
	struct spell *down = link_spell_in(origin, port, SPELL_DOWN, wait);
	struct spell *loss = link_spell_in(origin, port, SPELL_LOSS, wait);
	struct spell *congestion = link_spell_in(origin, port, SPELL_CONGESTION, wait);

	if (down)
		return (struct reasoning){ BLAME_WIRE, down };
	/* One retransmission accounts for a whole time-out, which is several samples long. */
	if (spell_shows_loss(loss)) {
		struct stretch sampled = { wait.start, wait.end + SAMPLE_LAG };
		bool explains =
			stretch_overlap(spell_extent(loss), sampled) * 4 >= wait.end - wait.start;

		return (struct reasoning){ explains && !is_background(loss, wait) ? BLAME_WIRE
										  : BLAME_UNKNOWN,
					   loss };
	}
	if (io->delivered_at && took_most_of(wait, elapsed(wait.start, io->delivered_at)))
		return (struct reasoning){ BLAME_WIRE, NULL };
	if (congestion && !is_background(congestion, wait))
		return (struct reasoning){ BLAME_UNKNOWN, congestion };
	return (struct reasoning){ origin->seen & SEES_PORTS ? BLAME_SERVER : BLAME_UNKNOWN, NULL };
}

static void describe_wait(struct buf *out, const struct origin *origin, const struct io *io)
{
	struct stretch wait = io_wait(origin, io);
	struct shown waited = show_duration(wait.end - wait.start);

	if (io->source->kind == CLIENT_NVME)
		buf_addf(out, "An NVMe %s command of nvme%u", io->operation, io->source->id);
	else
		buf_addf(out, "An NFS %s%scall", io->operation ? io->operation : "",
			 io->operation ? " " : "");
	if (io->route)
		buf_addf(out, " to %s", io->route->peer.text);
	if (io->answered_at)
		buf_addf(out, " took %s.", waited.text);
	else if (io->end)
		buf_addf(out, " was given up after %s with no answer.", waited.text);
	else
		buf_addf(out, " has had no answer for %s, and never finished.", waited.text);
}

static const char *describe_server(struct buf *out, const struct io *io)
{
	uint64_t others = elapsed(io->answers_before + (io->answered_at != 0), io->source->answers);

	buf_adds(out, " The time went to the server: the connection stayed up, and no counter of "
		      "the port shows lost packets.");
	if (io->delivered_at)
		buf_addf(out, " The server's NIC had the request after %s.",
			 show_duration(elapsed(io->sent_at, io->delivered_at)).text);
	else if (others && !io->answered_at)
		buf_addf(out, " It has answered %s other request%s since.", show_count(others).text,
			 plural(others));
	return "Look at the server at this time: its disks, its file system, its load and its log.";
}

static const char *describe_blame(struct buf *out, const struct io *io, struct reasoning why)
{
	const struct spell *spell = why.spell;

	if (why.blame == BLAME_SERVER)
		return describe_server(out, io);
	if (why.blame == BLAME_WIRE && !spell) {
		buf_addf(out,
			 " The time went to the wire: the request took %s to reach the peer's NIC.",
			 show_duration(elapsed(io->sent_at, io->delivered_at)).text);
		return "Look for lost packets or pause frames on the path to the server.";
	}
	if (!spell) {
		buf_adds(out, " The trace has no samples of the ports, so it cannot tell a slow "
			      "server from lost packets.");
		return "Look at the server at this time. 'rdmatrace record' also samples the "
		       "ports.";
	}
	buf_adds(out, why.blame == BLAME_WIRE
			      ? " The time went to the wire: "
			      : " The time may have gone to the server or the wire: ");
	if (spell->kind == SPELL_DOWN)
		buf_addf(out, "port %u of %s was down", spell->port->number, spell->port->device);
	else
		spell_describe_rises(out, spell);
	buf_adds(out, why.blame == BLAME_WIRE ? "." : ", but that does not fit this wait alone.");
	return why.blame == BLAME_WIRE ? "See the link-trouble finding of the same time."
				       : "Look at the server at this time, and then at the "
					 "counters of the switches.";
}

static bool belongs_to_outage(struct origin *origin, const struct io *io)
{
	struct stretch life = { io->life.start_time, io_wait(origin, io).end };

	if (!io->route)
		return false;
	outage_weigh(origin, io->route);

	uint64_t share = outage_share(io->route, life);

	return share && took_most_of(life, share);
}

void slow_io_judge(struct origin *origin, struct io *io, bool is_last)
{
	struct stretch wait = io_wait(origin, io);

	io->blame = belongs_to_outage(origin, io) ? BLAME_OUTAGE : BLAME_NONE;
	if (io->blame || !io->sent_at ||
	    wait.end - wait.start < origin_threshold(origin, MODEL_io, SLOW_IO))
		return;

	struct reasoning why = reason(origin, io);
	const char *peer = io->route ? route_peer_name(origin, io->route) : NULL;
	const struct absence absence = {
		.since = io->life.start_time,
		.needs.any = io->source->kind == CLIENT_NVME ? SEES_NVME_END : SEES_REPLY,
	};
	const uint64_t blamed[] = { (uintptr_t)peer, peer ? 0 : io->source->id, !io->answered_at,
				    (uintptr_t)io->operation };
	bool is_open = !io->end && !io->answered_at;
	struct object object = io->life.object;
	struct buf text = { 0 };

	io->blame = why.blame;
	object.peer = peer;
	object.device = io->route ? io->route->port.device : NULL;
	object.has &= HAS_XID;
	describe_wait(&text, origin, io);

	const char *advice = describe_blame(&text, io, why);

	claim(origin,
	      &(struct claim){ .rule = RULE_SLOW_IO,
			       .cause = "waited",
			       .blame = hash_bytes(blamed, sizeof(blamed)),
			       .lasts = is_open,
			       .time = is_open ? 0 : wait.start,
			       .period = { wait.start, is_open ? UINT64_MAX : wait.end },
			       .advice = advice,
			       .object = &object,
			       .evidence = &io->life.evidence,
			       .absence = is_open ? &absence : NULL },
	      "%s", buf_string(&text));
	if (is_last && why.spell &&
	    (why.blame == BLAME_WIRE || why.spell->kind == SPELL_CONGESTION))
		victims_add(&why.spell->stalls, peer ? peer : "a peer that the trace does not name",
			    wait.end - wait.start);
	buf_free(&text);
}
