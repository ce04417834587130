/* What every command shares: its options, its help, and how it ends. */
#pragma once

#include "base/alloc.h"
#include "base/error.h"
#include "base/output.h"
#include "base/tell.h"

enum exit_status { EXIT_CLEAN = 0, EXIT_FINDINGS = 1, EXIT_UNUSABLE = 2 };

struct example {
	const char *arguments;
	const char *purpose;
};

struct command {
	const char *name;
	const char *operands;
	const char *summary;
	const char *description;
	/* For a command whose first operand is one of some words; else NULL. */
	void (*name_choices)(struct buf *out);
	void (*describe_choices)(struct buf *out);
	struct example examples[5];
	bool runs_program; /* its first operand ends the options */
	int (*run)(const struct command *command, int argc, char **argv);
};

/* Returns NULL, or what it expected instead of `text`. */
typedef const char *flag_reader(const char *text, void *target);

struct flag {
	char letter; /* 0 for none */
	const char *name;
	const char *argument; /* NULL for a switch */
	const char *help;
	flag_reader *read;
	void *target;
};

/* An entry that stands for a list, which ends with an empty entry and has no such entry itself. */
#define MORE_FLAGS(list)                        \
	{                                       \
		0, "", NULL, NULL, NULL, (list) \
	}

struct words {
	const char **items;
	size_t count;
	size_t capacity;
};

/* A number that may not have been given. */
struct maybe_number {
	bool given;
	uint64_t value;
};

flag_reader read_switch;   /* bool */
flag_reader read_text;	   /* const char * */
flag_reader read_word;	   /* struct words, one more each time */
flag_reader read_number;   /* struct maybe_number */
flag_reader read_count;	   /* uint64_t, at least 1 */
flag_reader read_duration; /* uint64_t, nanoseconds */
flag_reader read_size;	   /* uint64_t, bytes */

/* The operands point into argv, and end with NULL. */
struct operands {
	char **items;
	size_t count;
};

enum { KEEP_GOING = -1 };

/* `flags` ends with an empty entry. Returns KEEP_GOING, or an exit status after --help or a
 * mistake. */
int parse_arguments(const struct command *command, const struct flag *flags, int argc, char **argv,
		    struct operands *operands);

/* These write one line to stderr, and return EXIT_UNUSABLE. */
int fail(const struct error *error);
int fail_usage(const struct command *command, const char *format, ...) PRINTF_LIKE(2, 3);

/* Closes the output. Returns `status`, unless the results could not be written. */
int finish_output(struct output *out, int status);
