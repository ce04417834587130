/* What the samples of the ports show: spells in which one was down, lost packets or was congested.
 */
#pragma once

#include "model/core/origin.h"
#include "schema/counters.h"
#include "schema/enums.h"

/* A recorder samples this often, so what it tells of may have begun that much earlier. */
#define SAMPLE_LAG (1200 * NS_PER_MS)

enum spell_kind { SPELL_GONE, SPELL_DOWN, SPELL_LOSS, SPELL_CONGESTION };

enum { MAX_RISES = 12 };

/* What a higher model has laid at a spell's door. */
struct victims {
	uint64_t count;
	uint64_t longest;  /* of the waits */
	const char *first; /* peer; interned */
};

struct spell {
	enum spell_kind kind;
	const struct sampled_port *port;
	struct stretch time; /* of its first and last sign */
	bool goes_on;	     /* the port is still down, or the device still gone */
	bool start_seen;
	bool is_brief; /* only a counter shows that the port went down */
	bool is_echo;  /* of an outage, whose finding tells of it */

	uint32_t samples;
	unsigned counter_kinds; /* a bit for each enum counter_kind */
	struct rise {
		const char *name;
		uint64_t by;
	} rises[MAX_RISES];
	struct victims stalls, outages;
	struct evidence evidence;
};

struct sampled_port {
	const char *device;
	uint32_t number;
	enum port_state state; /* PORT_NOP until it is told */
	uint64_t last_rnr;
	struct port_row *row;
	VECTOR(struct spell) spells; /* the oldest first */
};

struct link_state {
	VECTOR(struct sampled_port *) ports;
	uint64_t first_sample; /* its time, which all facts on what was there before have; or 0 */
	struct map leaving;    /* by device: the evidence of the kernel's letting go of it */
	struct map notes; /* by port and counter: how far those of RNR and access errors rose */
	/* For the model of connections. */
	void (*broke)(struct origin *origin);
};

static inline struct link_state *link_in(const struct origin *origin)
{
	return origin->state[MODEL_link];
}

/* Where a connection runs. Each part is 0 if it is unknown. */
struct port_name {
	const char *device;
	uint32_t number;
};

void link_sampled(struct origin *origin, const struct event *event, struct port_name name,
		  enum port_state state);
void link_counter_rose(struct origin *origin, const struct event *event, struct port_name name,
		       struct rise rise);

/* The connection manager lets go of a device, as it also does when its own module is unloaded. */
void link_device_dropped(struct origin *origin, const struct event *event, const char *device,
			 bool by_unloading);

/* The spell of that kind which shares the most time with `when`, or NULL. */
struct spell *link_spell_in(const struct origin *origin, struct port_name name,
			    enum spell_kind kind, struct stretch when);

/* The time that a spell may have lasted. */
struct stretch spell_extent(const struct spell *spell);

static inline bool spell_counted(const struct spell *spell, enum counter_kind kind)
{
	return spell->counter_kinds & 1U << kind;
}

/* Whether it counts packets that were lost, and not those that a receiver turned away. */
static inline bool spell_shows_loss(const struct spell *spell)
{
	return spell && !spell_counted(spell, COUNTER_RNR);
}

void victims_add(struct victims *victims, const char *peer, uint64_t waited);
