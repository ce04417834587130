#include "model/io/nvme.h"

#include "model/connection/steps.h"
#include "model/io/earlier.h"

enum { NVME_CODE = 0x7ff, NVME_NO_PATH = 0x370, NVME_ABORTED_BY_HOST = 0x371 };

/* Of the commands on an admin queue, only Connect can have these. */
static bool refuses_connect(const struct io_fact *fact, uint32_t code)
{
	return fact->is_admin && ((code >= 0x180 && code <= 0x184) || code == 0x191);
}

void io_completed(struct origin *origin, const struct io_fact *fact, uint32_t status,
		  uint32_t result)
{
	struct io_source *source = io_source_of(origin, fact->kind, fact->source);
	struct io *io = io_find(origin, source, fact->tag);
	uint32_t code = status & NVME_CODE;
	bool is_answered = code != NVME_NO_PATH && code != NVME_ABORTED_BY_HOST;

	origin->seen |= SEES_NVME_END;
	if (unlikely(refuses_connect(fact, code)) && io_source_connects(origin, source))
		connection_refused(origin, source->route, fact->event,
				   (struct refusal_reason){ BY_NVME, 0, (int32_t)status, result });
	if (!io_source_is_followed(origin, source) && !io)
		return;
	if (!fact->is_admin)
		earlier_io_ended(origin, source, io ? io->life.start_time : 0);
	if (is_answered)
		io_source_answered(origin, source);
	else
		io_source_aborted(origin, source);
	/* One that finds no path was never set up. */
	if (unlikely(code == NVME_NO_PATH) && !fact->is_admin && source->route &&
	    source->route->outage.phase && !source->route->outage.io.failed++)
		evidence_add(&source->route->outage.evidence, fact->event, "an I/O fails");
	if (!io || io->id != fact->id)
		return;
	if (unlikely(!loss_none_since(&origin->loss, io->life.start_time))) {
		io_drop(origin, io);
		return;
	}
	if (unlikely(io->is_admin) && !status && !strcmp(io->operation, "property_set"))
		io_source_shut_down(source);
	io->status = status;
	io->answered_at = is_answered ? origin->now : 0;
	life_note(&io->life, fact->event, is_answered ? "it completes" : "this host takes it back");
	io_end(origin, io, !is_answered ? IO_ABORTED : status ? IO_FAILED : IO_ANSWERED);
}
