/*
 * A temporary file that no end of the process leaves behind. It has no name where the file system
 * allows that, and a hidden one elsewhere, which only SIGKILL can leave.
 */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

struct draft {
	int fd;
	char *name; /* NULL if it has none, or is in its place */
	bool is_locked;
};

/* Each that gives an int gives 0 or an errno value. */

/* One that can later be put at `path`, or beside it. The umask applies to `mode`. */
int draft_open(struct draft *draft, const char *path, mode_t mode);

/* One that never gets a name, in scratch_folder(). */
int draft_open_scratch(struct draft *draft);
const char *scratch_folder(void);

/* See lock.h. The lock follows the draft to its place. */
void draft_lock(struct draft *draft);

/* Gives it this temporary name, beside `path`. EEXIST if another file has it. */
int draft_claim(struct draft *draft, const char *path, const char *name);

/* Both put it at `path` in one step. The first gives EEXIST if anything is there. */
int draft_create(struct draft *draft, const char *path);
int draft_replace(struct draft *draft, const char *path);

/* Removes it, unless it is in its place. */
void draft_close(struct draft *draft);

/* Renames any file. EEXIST if anything is at `to`. */
int move_to_free_name(const char *from, const char *to);
