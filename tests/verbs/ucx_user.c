/* A library that listens to UCX's memory hooks, as a registration cache does. */
#include <stdbool.h>
#include <ucm/api/ucm.h>

static const char *volatile watched;
static volatile bool was_told;

static void on_unmap(ucm_event_type_t type, ucm_event_t *event, void *unused)
{
	const char *start = event->vm_unmapped.address;

	was_told |= start <= watched && watched < start + event->vm_unmapped.size;
}

bool ucx_listen(void)
{
	return ucm_set_event_handler(UCM_EVENT_VM_UNMAPPED, 0, on_unmap, NULL) == UCS_OK;
}

/* Gives whether UCX told of the address that was watched until now. */
bool ucx_watch(const void *address)
{
	bool result = was_told;

	watched = address;
	was_told = false;
	return result;
}
