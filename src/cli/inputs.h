/* The files that a command is given. Each is opened when its turn comes, and perhaps again. */
#pragma once

#include "base/read_limits.h"
#include "cli/command.h"
#include "cli/folder.h"
#include "trace/merge.h"

struct named_input {
	const char *path;
	uint64_t size;	   /* 0 if unknown */
	uint64_t shift;	   /* of its trace, if that was found beforehand */
	char *refusal;	   /* why it could not even be tried; or NULL */
	struct input copy; /* held open if it cannot be opened again; else its name is NULL */
};

/* Zeroed is none. */
struct inputs {
	VECTOR(struct named_input) list;
	struct paths paths;
	struct read_limits limits;
	bool has_folder;
	bool is_lenient; /* they are a job's, so one that cannot be read opens as a stand-in */
};

/*
 * With no files, trace.dat. A folder stands for its recordings. Several files, or one that is
 * `read_twice`, are all tried now, and pipes among them are copied. Free the inputs whether this
 * fails or not.
 */
int inputs_init(struct inputs *inputs, struct operands files, bool read_twice, struct error *error);

struct source *inputs_open(const struct inputs *inputs, size_t index, struct selector selector,
			   struct error *error);

/* Before all are opened at once: allows as many descriptors as it may. */
void inputs_make_room(void);

/* On failure, what was opened is still in the merge. */
int inputs_open_all(const struct inputs *inputs, struct merge *merge, struct selector selector,
		    struct error *error);

/* For source_rest(). */
struct reopener inputs_reopener(const struct inputs *inputs);

void inputs_free(struct inputs *inputs);

/* Whether `path` is one of the files, by whatever name. */
bool inputs_include(struct operands files, const char *path);

/* Says on stderr what could not be read. */
void inputs_tell_damage(const struct trace *trace);
