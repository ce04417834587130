/* Tells what a person wrote from a piece of an event's payload. */
#pragma once

#include "base/util.h"

/* Where the first word starts that no payload holds, such as "later" or "..."; else the length. */
size_t prose_start(struct span text);

/* Whether the line says that others were left out, or ends the paste. */
bool prose_marks_a_cut(struct span line);

/* Whether it starts as a sentence does. */
bool prose_is_capitalised(struct span line);

enum likeness { LIKE_PROSE, LIKE_EITHER, LIKE_PAYLOAD };

enum likeness prose_likeness(struct span line);
