/* Forks that registered memory makes unsafe. All of it keeps errno. */
#pragma once

#include "verbs/real.h"

/* Set once libibverbs is seen to keep a region's pages from children. */
extern atomic_bool regions_are_withheld;

/* Around an exec, after which a crash is the new program's own. */
void fork_set_replaced(bool is_replaced);
/* The program has waited for a child. `signal` is 0 if that exited. */
void fork_child_ended(pid_t child, int signal);
