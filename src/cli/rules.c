#include "cli/command.h"
#include "view/rule_help.h"

static int run(const struct command *command, int argc, char **argv)
{
	struct operands names;
	enum rule rule = RULE_COUNT;
	int status = parse_arguments(command, (const struct flag[]){ { 0 } }, argc, argv, &names);

	if (status != KEEP_GOING)
		return status;
	if (names.count > 1)
		return fail_usage(command, "give one rule at a time");
	if (names.count && !rule_find(names.items[0], &rule)) {
		tell("there is no rule '%s'; 'rdmatrace rules' lists them", names.items[0]);
		return EXIT_UNUSABLE;
	}

	struct output out = output_stdout();

	if (names.count)
		rule_help_show(&out, rule);
	else
		rule_help_list(&out);
	return finish_output(&out, EXIT_CLEAN);
}

const struct command rules_command = {
	.name = "rules",
	.operands = "[RULE]",
	.summary = "list the rules, or explain one",
	.description = "Lists the rules, or says what one means, how it is decided and what to do about it. An error is proven by the events, a warning is suspected or merely costly, and a note says what the trace cannot show.",
	.examples = {
		{ "rules", "one line for each rule" },
		{ "rules stale-key", "all about that one" },
	},
	.run = run,
};
