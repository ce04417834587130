/* Events as text, the way the kernel's `trace` file has them. */
#pragma once

#include "base/json.h"
#include "trace/event.h"

/* Appends the whole line, safe for a terminal, with no newline. */
void render_line(struct buf *out, const struct event *event);

/* Appends what follows the event's name. It is not escaped, and has no newline at its end. */
void render_payload(struct buf *out, const struct event *event);

/* The task's name, not escaped; "<...>" if unknown. */
struct span event_task_name(const struct event *event);

/* Adds each field of a binary event, but the common ones, to the open object. */
void render_fields_json(struct json *json, const struct event *event);

void print_program_free(struct print_program *program);
