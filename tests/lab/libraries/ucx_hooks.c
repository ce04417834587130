// Link with: rig/rig.c -lucm -Wl,--no-as-needed -lucs -libverbs
/*
 * Usage: ucx_hooks-WAY
 * Listens to UCX's memory hooks as its registration cache does, and tells whether they saw a large
 * block freed. It then makes a mistake while they are on.
 */
#include <malloc.h>
#include <stdlib.h>
#include <ucm/api/ucm.h>

#include "rig/library.h"
#include "rig/rig.h"

enum { LARGE = 4 << 20 };

static volatile uintptr_t watched;
static volatile bool heard;

static void on_unmap(ucm_event_type_t type, ucm_event_t *event, void *unused)
{
	(void)type;
	(void)unused;
	if (watched - (uintptr_t)event->vm_unmapped.address < event->vm_unmapped.size)
		heard = true;
}

int library_run(void)
{
	MUST(ucm_set_event_handler(UCM_EVENT_VM_UNMAPPED, 0, on_unmap, NULL) == UCS_OK);
	mallopt(M_MMAP_THRESHOLD, LARGE / 2);

	void *block = malloc(LARGE);

	watched = (uintptr_t)block;
	free(block);
	tell("heard", heard);
	write_after_unmap();
	return 0;
}
