/* Describes this module's events to `run`. Equal events get one number, in every process. */
#include <stdio.h>

#include "tracepoint/internal.h"

/* The linker gathers what the macros list, in each module apart. */
#define BOUND __attribute__((weak, visibility("hidden")))
extern const struct rdmatrace_event *__start_rdmatrace_events[] BOUND;
extern const struct rdmatrace_event *__stop_rdmatrace_events[] BOUND;
extern const struct rdmatrace_constant *__start_rdmatrace_constants[] BOUND;
extern const struct rdmatrace_constant *__stop_rdmatrace_constants[] BOUND;

/* Measures and hashes, and copies too once there is somewhere to copy to. */
struct description {
	char *to;
	size_t length;
	uint64_t hash;
};

static void add_bytes(struct description *out, const char *data, size_t size)
{
	if (out->to)
		memcpy(out->to + out->length, data, size);
	out->length += size;
	out->hash = hash_more(out->hash, data, size);
}

static void add_text(struct description *out, const char *text)
{
	add_bytes(out, text, strlen(text));
}

static void add_string(struct description *out, const char *text)
{
	add_bytes(out, text, strlen(text) + 1);
}

static void add_field(struct description *out, const struct rdmatrace_field *field)
{
	char text[80];

	add_text(out, "\tfield:");
	add_text(out, field->type);
	add_text(out, " ");
	add_text(out, field->name);
	if (field->count) {
		snprintf(text, sizeof(text), "[%u]", field->count);
		add_text(out, text);
	}
	snprintf(text, sizeof(text), ";\toffset:%u;\tsize:%u;\tsigned:%u;\n", field->offset,
		 field->size, field->is_signed);
	add_text(out, text);
}

static void add_constant(struct description *out, const struct rdmatrace_constant *constant)
{
	char text[24] = { (char)('0' + constant->kind) };

	add_text(out, text);
	add_string(out, constant->text);
	for (uint32_t i = 0; i < constant->count && constant->symbols[i].name; i++) {
		snprintf(text, sizeof(text), "%llx", constant->symbols[i].value);
		add_string(out, text);
		add_string(out, constant->symbols[i].name);
	}
	add_string(out, "");
}

/* Whether `part` is in `text`, spaces aside: the two were quoted by different macros. */
static bool mentions(const char *text, const char *part)
{
	for (; (text = strchr(text, *part)) && *text; text++) {
		const char *a = text, *b = part;

		for (;; a++, b++) {
			a += strspn(a, " ");
			b += strspn(b, " ");
			if (!*b)
				return true;
			if (*a != *b)
				break;
		}
	}
	return false;
}

static struct description describe(const struct rdmatrace_event *event, char *to)
{
	struct description out = { .to = to, .hash = HASH_START };

	add_string(&out, event->system);
	add_string(&out, event->name);
	add_string(&out, event->print->format);
	add_string(&out, event->print->arguments);
	for (const struct rdmatrace_field *field = event->fields(); field->name; field++)
		add_field(&out, field);
	add_string(&out, "");
	for (const struct rdmatrace_constant **at = __start_rdmatrace_constants;
	     at != __stop_rdmatrace_constants; at++)
		if (!strcmp((*at)->system, event->system) &&
		    mentions(event->print->arguments, (*at)->text))
			add_constant(&out, *at);
	add_string(&out, "");
	return out;
}

/* Whoever finds no description writes one: the first to come may have been killed. */
static bool publish(struct shared_type *type, const struct rdmatrace_event *event, size_t length)
{
	struct shared_session *session = rdmatrace_session;

	if (atomic_load(&type->place))
		return true;

	uint32_t offset = atomic_load(&session->descriptions_used);

	do {
		if (offset + length > DESCRIPTIONS_SIZE)
			return false;
	} while (!atomic_compare_exchange_weak(&session->descriptions_used, &offset,
					       offset + (uint32_t)length));
	describe(event, session->descriptions + offset);
	atomic_store(&type->place, (uint64_t)length << 32 | offset);
	return true;
}

static uint32_t find_id(const struct rdmatrace_event *event)
{
	struct description measured = describe(event, NULL);
	uint64_t hash = measured.hash | 1;

	for (uint32_t i = 0; i < MAX_EVENT_TYPES; i++) {
		struct shared_type *type = &rdmatrace_session->types[i];
		uint64_t found = atomic_load(&type->hash);

		if (!found && atomic_compare_exchange_strong(&type->hash, &found, hash)) {
			atomic_fetch_add(&rdmatrace_session->types_of_ringers, 1);
			found = hash;
		}
		if (found == hash)
			return publish(type, event, measured.length) ? FIRST_EVENT_ID + i : 0;
	}
	return 0;
}

void rdmatrace_register_events(void)
{
	for (const struct rdmatrace_event **at = __start_rdmatrace_events;
	     at != __stop_rdmatrace_events; at++) {
		uint32_t id = find_id(*at);

		if (!id) {
			atomic_fetch_add(&rdmatrace_session->refusals, 1);
			continue;
		}
		__atomic_store_n((*at)->id, id, __ATOMIC_RELEASE);
		__atomic_store_n((*at)->enabled, id, __ATOMIC_RELEASE);
	}
}
