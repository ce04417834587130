/* Why a process has let go of its memory, though it need not be our child. */
#pragma once

#include <stdbool.h>

/* The values of rdmatrace_exit's field `how`. */
enum exit_kind { END_EXITED, END_KILLED, END_REPLACED };

/* False if the kernel no longer knows, because its parent has waited for it. */
bool process_end_of(int pid, enum exit_kind *end);
