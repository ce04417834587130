#include "cli/command.h"
#include "view/text.h"

extern const struct command report_command;
extern const struct command diff_command;
extern const struct command explain_command;
extern const struct command list_command;
extern const struct command print_command;
extern const struct command export_command;
extern const struct command rules_command;
extern const struct command record_command;
extern const struct command run_command;
extern const struct command dump_command;
extern const struct command top_command;
extern const struct command metrics_command;
extern const struct command doctor_command;

/* clang-format off */
static const struct command *const commands[] = {
	&report_command,
	&diff_command,
	&explain_command,
	&list_command,
	&print_command,
	&export_command,
	&rules_command,
	&record_command,
	&run_command,
	&dump_command,
	&top_command,
	&metrics_command,
	&doctor_command,
};
/* clang-format on */

static int show_help(struct output out, int status)
{
	buf_adds(&out.buf, "Usage: rdmatrace COMMAND [OPTION...] [FILE...]\n\n");
	text_prose(&out, 0, "",
		   "Records RDMA programs and the kernel's RDMA clients, rebuilds the life of each "
		   "memory region, queue pair and connection, and names each fault with the events "
		   "that prove it. 'rdmatrace COMMAND --help' has a command's options.");
	buf_adds(&out.buf, "\nCommands:\n");
	for (size_t i = 0; i < ARRAY_SIZE(commands); i++)
		buf_addf(&out.buf, "  %-9s  %s\n", commands[i]->name, commands[i]->summary);
	buf_adds(&out.buf, "\nOptions:\n"
			   "  -h, --help     show this help\n"
			   "      --version  show the version\n"
			   "\nExamples:\n");
	for (size_t i = 0; i < ARRAY_SIZE(commands); i++)
		buf_addf(&out.buf, "  rdmatrace %s\n      %s\n", commands[i]->examples[0].arguments,
			 commands[i]->examples[0].purpose);
	buf_adds(&out.buf, "\nExit status:\n"
			   "  0  no error finding\n"
			   "  1  at least one error finding; for diff, a difference\n"
			   "  2  bad usage or unusable input\n");
	return finish_output(&out, status);
}

static const struct command *find_command(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(commands); i++)
		if (!strcmp(name, commands[i]->name))
			return commands[i];
	return NULL;
}

int main(int argc, char **argv)
{
	if (argc < 2)
		return show_help(output_stderr(), EXIT_UNUSABLE);

	bool asks_help =
		!strcmp(argv[1], "help") || !strcmp(argv[1], "--help") || !strcmp(argv[1], "-h");
	const struct command *command = find_command(argv[asks_help && argc > 2 ? 2 : 1]);

	if (asks_help && command)
		return command->run(command, 2, (char *[]){ argv[2], "--help", NULL });
	if (asks_help)
		return show_help(output_stdout(), EXIT_CLEAN);
	if (!strcmp(argv[1], "--version")) {
		struct output out = output_stdout();

		buf_adds(&out.buf, "rdmatrace " RDMATRACE_VERSION "\n");
		return finish_output(&out, EXIT_CLEAN);
	}
	if (!command)
		return fail_usage(NULL, "unknown %s '%s'", argv[1][0] == '-' ? "option" : "command",
				  argv[1]);
	return command->run(command, argc - 1, argv + 1);
}
