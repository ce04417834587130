/* The recordings in a folder, which may also hold the job's logs. With none, those logs. */
#pragma once

#include "base/alloc.h"
#include "base/error.h"

/* Zeroed is none. */
struct paths {
	VECTOR(char *) list;
};

bool is_folder(const char *path);

/* In the order of their numbers. With none of its own, those of the folders in it, one for each
 * host. */
int folder_list(const char *folder, struct paths *paths, struct error *error);

void paths_free(struct paths *paths);
