// Link with: rig/rig.c -libverbs
/*
 * Usage: verbs_sequence SEED STEPS
 * Makes legal and illegal verbs calls on Soft-RoCE, and prints what each gives. The output depends
 * only on the arguments and the kernel: it has no address, key or QP number, and no result of a
 * race.
 */
#include <stdio.h>
#include <stdlib.h>

#include "verbs_sequence/dice.h"
#include "verbs_sequence/forks.h"
#include "verbs_sequence/idle_qps.h"
#include "verbs_sequence/memory.h"
#include "verbs_sequence/pool.h"
#include "verbs_sequence/queues.h"
#include "verbs_sequence/regions.h"
#include "verbs_sequence/traffic.h"

static const struct {
	void (*take)(void);
	unsigned weight;
} steps[] = {
	{ reopen_device, 1 }, { use_device, 3 },   { make_domain, 4 },	{ destroy_any, 18 },
	{ make_region, 14 },  { reregister, 6 },   { make_window, 2 },	{ change_memory, 10 },
	{ shrink_heap, 2 },   { make_channel, 2 }, { make_cq, 6 },	{ use_cq, 5 },
	{ make_srq, 4 },      { use_srq, 6 },	   { make_qp, 10 },	{ modify_qp, 18 },
	{ post_to_qp, 18 },   { use_link, 30 },	   { fork_a_child, 1 },
};

static void take_a_step(void)
{
	unsigned total = 0;
	size_t i = 0;

	for (size_t each = 0; each < COUNT(steps); each++)
		total += steps[each].weight;
	for (unsigned lot = roll(total); lot >= steps[i].weight; i++)
		lot -= steps[i].weight;
	steps[i].take();
}

int main(int argc, char **argv)
{
	if (argc != 3)
		return 2;
	/* So that a crash or a hang leaves all that came before it. */
	setlinebuf(stdout);
	seed_dice(strtoull(argv[1], NULL, 10));
	set_up_memory();
	reopen_device();
	for (unsigned long left = strtoul(argv[2], NULL, 10); left; left--)
		take_a_step();
	puts("end");
	return 0;
}
