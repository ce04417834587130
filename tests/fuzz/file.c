/* A whole file of one kind, through one of the commands. */
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "cli/command.h"
#include "drivers/log/grammar.h"
#include "fuzz.h"
#include "trace/recognise.h"

extern const struct command report_command, list_command, print_command, export_command,
	explain_command, metrics_command;

enum kind { KIND_DAT, KIND_PERF, KIND_TEXT, KIND_PACKED, KIND_LOG };

/* The first few, and one that refuses it. */
enum { USES_OF_A_LOG = 6 };

static const struct {
	const struct command *command;
	const char *arguments[2];
} uses[] = {
	{ &report_command, { NULL } },		{ &report_command, { "--json" } },
	{ &report_command, { "--html", "-" } }, { &print_command, { NULL } },
	{ &print_command, { "--json" } },	{ &list_command, { "regions", "--csv" } },
	{ &list_command, { "pins" } },		{ &list_command, { "waits", "--json" } },
	{ &explain_command, { "--mr", "7" } },	{ &export_command, { "-o", "-" } },
	{ &metrics_command, { NULL } },
};

static bool is_of_kind(const char *path, enum kind kind)
{
	struct input input;
	struct error error;

	if (kind == KIND_LOG)
		return recognise_log(path, &drivers_log_grammar);
	if (input_open(&input, path, &error))
		return kind == KIND_PACKED;

	enum kind found = input.filter		    ? KIND_PACKED
			  : dat_recognises(&input)  ? KIND_DAT
			  : perf_recognises(&input) ? KIND_PERF
						    : KIND_TEXT;

	input_close(&input);
	return found == kind;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	int file = memfd_create("input", 0), count = 1;
	const enum kind kind = FUZZED_KIND;
	size_t use = size % (kind == KIND_LOG ? USES_OF_A_LOG : ARRAY_SIZE(uses));
	char path[32], *argv[5] = { (char *)uses[use].command->name };

	if (write(file, data, size) != (ssize_t)size)
		abort();
	snprintf(path, sizeof(path), "/proc/self/fd/%d", file);
	for (; count < 3 && uses[use].arguments[count - 1]; count++)
		argv[count] = (char *)uses[use].arguments[count - 1];
	argv[count++] = path;
	optind = 0;
	if (is_of_kind(path, kind))
		uses[use].command->run(uses[use].command, count, argv);
	close(file);
	return 0;
}
