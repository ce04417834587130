/*
 * How `dump` asks a `run` to save. It goes through their shared memory and sends no signal, so a
 * wrong pid harms nobody.
 */
#pragma once

#include "base/buf.h"
#include "base/error.h"
#include "tracepoint/shared.h"

/* For `run`, before the program starts: whoever sees that running may ask at once. */
void desk_open(struct shared_desk *desk);
/* Before the first answer, unless the recording cannot be read back. */
void desk_set_path(struct shared_desk *desk, const char *path);

/* Whether somebody waits. Give `*ticket` to desk_answer() once the state is saved. */
bool desk_is_asked(const struct shared_desk *desk, uint32_t *ticket);
void desk_answer(struct shared_desk *desk, uint32_t ticket);

/* Waits until the `run` that is `pid`, or traces it, has saved. Adds the path of its file. */
int desk_ask(int32_t pid, struct buf *path, struct error *error);
