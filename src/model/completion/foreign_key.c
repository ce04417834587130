#include "model/completion/foreign_key.h"

#include "model/region/fastreg.h"

enum { MAX_WAITING = 1024 };

void foreign_key_failed(struct origin *origin, const struct completion_fact *fact)
{
	struct foreign_key_state *model = foreign_key_in(origin);
	const struct mr *mr = fastreg_find_key(fastreg_in(origin), fact->object.key);
	struct completion_fact failure = *fact;

	if (mr || !origin->analysis->has_several_recordings ||
	    model->waiting.count == MAX_WAITING) {
		failure.region = mr ? &mr->use : NULL;
		completion_failed(origin, &failure);
		return;
	}

	struct foreign_key *waiting = vector_push(&model->waiting);

	failure.event = NULL;
	failure.time = origin->now;
	*waiting = (struct foreign_key){ .fact = failure };
	evidence_add(&waiting->evidence, fact->event, "");
}

void foreign_key_look_in(struct foreign_key *failure, const struct origin *so_far,
			 const struct trace *trace)
{
	const struct mr *mr = fastreg_find_key(fastreg_in(so_far), failure->fact.object.key);
	struct life *copy = &failure->region.life;

	if (!mr || failure->matches++)
		return;
	copy->object = mr->use.life.object;
	copy->object.trace = trace;
	evidence_append(&copy->evidence, &mr->use.life.evidence);
}

static void conclude(struct origin *origin)
{
	for (size_t i = 0; i < foreign_key_in(origin)->waiting.count; i++) {
		const struct foreign_key *waiting = &foreign_key_in(origin)->waiting.items[i];
		struct completion_fact failure = waiting->fact;
		struct exhibit exhibit;

		evidence_next(&waiting->evidence, &(size_t){ 0 }, &exhibit);
		failure.event = &exhibit.event;
		failure.region = waiting->matches == 1 ? &waiting->region : NULL;
		completion_failed(origin, &failure);
	}
}

static void release(struct origin *origin)
{
	struct foreign_key_state *model = foreign_key_in(origin);

	for (size_t i = 0; i < model->waiting.count; i++) {
		evidence_free(&model->waiting.items[i].evidence);
		evidence_free(&model->waiting.items[i].region.life.evidence);
	}
	free(model->waiting.items);
}

const struct model foreign_key_model = {
	.state_size = sizeof(struct foreign_key_state),
	.reduce = model_keeps_all,
	.conclude = conclude,
	.release = release,
};
