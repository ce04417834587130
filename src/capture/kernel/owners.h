/* The processes that probes name. Each is looked up in /proc at once, before it can go. */
#pragma once

#include "base/alloc.h"
#include "base/map.h"
#include "trace/dat/page.h"

struct capture;

/* Zeroed is ready. */
struct owners {
	VECTOR(struct owner_field {
		uint16_t event_id;
		uint32_t offset;
	})
	fields;
	struct map described; /* lately */
};

/* Notes where events of this format name a process, if they do. */
void owners_watch(struct owners *owners, const char *format);
void owners_note_record(struct capture *capture, const struct page_record *record);

/* Adds a FACT_PROCESS, unless there was one lately. */
void owners_describe(struct capture *capture, int32_t process);

/* Limits change and ids return, so what was said is said again. For about once a second. */
void owners_forget(struct owners *owners);

void owners_free(struct owners *owners);
