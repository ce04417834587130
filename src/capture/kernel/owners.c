#include "capture/kernel/owners.h"

#include "capture/host/process.h"
#include "capture/kernel/capture.h"
#include "trace/probe_spec.h"

void owners_describe(struct capture *capture, int32_t process)
{
	struct process_profile profile;

	if (process <= 0 || map_put(&capture->owners.described, (uint32_t)process, 0, capture) ||
	    !self_sees_host_pids() || !process_read_profile(process, &profile))
		return;
	/* As early as can be, so that it comes before the event that named the process. */
	capture_add_fact_at(capture, 0, FACT_PROCESS,
			    (union fact_value[]){ { .number = process },
						  { .number = profile.memlock },
						  { profile.name.text },
						  { profile.cgroup.text } });
}

void owners_watch(struct owners *owners, const char *format)
{
	static const char id_label[] = "\nID: ", field_label[] = " " PROBE_OWNER_FIELD ";\toffset:";
	const char *id = strstr(format, id_label), *field = strstr(format, field_label);

	if (id && field)
		*vector_push(&owners->fields) = (struct owner_field){
			(uint16_t)strtoul(id + strlen(id_label), NULL, 10),
			(uint32_t)strtoul(field + strlen(field_label), NULL, 10),
		};
}

void owners_note_record(struct capture *capture, const struct page_record *record)
{
	for (size_t i = 0; i < capture->owners.fields.count; i++) {
		const struct owner_field *field = &capture->owners.fields.items[i];

		if (record->size >= field->offset + 4 &&
		    load_number(record->data, 2, false) == field->event_id)
			owners_describe(capture, (int32_t)load_number(record->data + field->offset,
								      4, false));
	}
}

void owners_forget(struct owners *owners)
{
	map_free(&owners->described, NULL);
}

void owners_free(struct owners *owners)
{
	owners_forget(owners);
	free(owners->fields.items);
}
