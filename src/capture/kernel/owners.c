#include "capture/kernel/owners.h"

#include <linux/capability.h>
#include <stdio.h>

#include "capture/host/host.h"
#include "capture/kernel/capture.h"
#include "trace/probe_spec.h"

/* The kernel gives its first namespaces fixed numbers. */
#define HOST_PIDS "pid:[4026531836]"
#define HOST_USERS "user:[4026531837]"

static const struct host_files this_host = { "" };

/* What follows `label` in the first line that has it; empty if none does. */
static struct host_text read_after(int32_t pid, const char *name, const char *label)
{
	struct host_text found = { "" };
	char path[64], *line = NULL;
	size_t size = 0;

	snprintf(path, sizeof(path), "/proc/%d/%s", pid, name);

	FILE *file = fopen(path, "re");

	while (file && !*found.text && getline(&line, &size, file) > 0) {
		if (strncmp(line, label, strlen(label)) != 0)
			continue;

		const char *value = line + strlen(label);

		value += strspn(value, " \t");
		snprintf(found.text, sizeof(found.text), "%.*s", (int)strcspn(value, "\n"), value);
	}
	free(line);
	if (file)
		fclose(file);
	return found;
}

int32_t process_of_thread(int32_t thread)
{
	return (int32_t)strtol(read_after(thread, "status", "Tgid:").text, NULL, 10);
}

bool owners_are_visible(void)
{
	struct host_text own = host_link_name(this_host, "/proc/self/ns/pid");

	return !*own.text || !strcmp(own.text, HOST_PIDS);
}

/* With only version 1, the memory controller's is the one that job schedulers set. */
static struct host_text read_cgroup(int32_t process)
{
	struct host_text unified = read_after(process, "cgroup", "0::");
	char label[32];

	for (int hierarchy = 1; strlen(unified.text) <= 1 && hierarchy <= 16; hierarchy++) {
		snprintf(label, sizeof(label), "%d:memory:", hierarchy);

		struct host_text memory = read_after(process, "cgroup", label);

		if (*memory.text)
			return memory;
	}
	return unified;
}

static bool may_pass_memlock(int32_t process)
{
	return strtoull(read_after(process, "status", "CapEff:").text, NULL, 16) >> CAP_IPC_LOCK &
		       1 &&
	       !strcmp(host_link_name(this_host, "/proc/%d/ns/user", process).text, HOST_USERS);
}

void owners_describe(struct capture *capture, int32_t process)
{
	if (process <= 0 || map_put(&capture->owners.described, (uint32_t)process, 0, capture) ||
	    !owners_are_visible())
		return;

	struct host_text name = host_read(this_host, "/proc/%d/comm", process);
	struct host_text cgroup = read_cgroup(process);
	bool is_exempt = may_pass_memlock(process);
	/* Last, so that it shows that the process was there for the others. */
	struct host_text limit = read_after(process, "limits", "Max locked memory");
	int64_t memlock = is_exempt || !is_digit(*limit.text) ? -1 : strtoll(limit.text, NULL, 10);

	/* As early as can be, so that it comes before the event that named the process. */
	if (*limit.text)
		capture_add_fact_at(capture, 0, FACT_PROCESS,
				    (union fact_value[]){ { .number = process },
							  { .number = memlock },
							  { name.text },
							  { cgroup.text } });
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
