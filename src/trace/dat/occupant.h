/* What a recorder finds at the path that it was given. */
#pragma once

#include <sys/stat.h>

enum occupant_kind {
	OCCUPANT_NONE,
	OCCUPANT_OTHER,	   /* no recording */
	OCCUPANT_FINISHED, /* a whole recording of ours */
	OCCUPANT_PRECIOUS, /* another tool's, a killed recorder's, or one that cannot be read */
	OCCUPANT_LIVE,	   /* its recorder is running, or may be */
};

struct occupant {
	enum occupant_kind kind;
	struct stat status;
};

struct occupant occupant_examine(const char *path);

/* As lstat(), but past what an NFS client has cached. */
int occupant_status(const char *path, struct stat *status);
