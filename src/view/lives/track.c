#include "view/lives/track.h"

void life_kind_track_name(struct buf *out, const struct life *life)
{
	if (life->kind->name_track)
		life->kind->name_track(life, out);
	else
		buf_addf(out, "%s %s", life->family, life->kind->plural);
}

void life_track_name(struct buf *out, const struct life *life, bool name_file)
{
	const struct object *object = &life->object;

	life_kind_track_name(out, life);
	if (object->has & HAS_RANK)
		buf_addf(out, " of rank %u", object->rank);
	else if (!life->is_kernels && object->has & HAS_PID)
		buf_addf(out, " of pid %d", object->pid);
	if (object->device)
		buf_addf(out, " on %s", object->device);
	if (name_file)
		buf_addf(out, " in %s", object->trace->name);
}
