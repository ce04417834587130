#include "cli/command.h"

#include <getopt.h>
#include <stdio.h>

#include "base/units.h"
#include "view/text.h"

enum { MAX_FLAGS = 64, FIRST_LONG_ONLY = 256 };

const char *read_switch(const char *text, void *target)
{
	(void)text;
	*(bool *)target = true;
	return NULL;
}

const char *read_text(const char *text, void *target)
{
	*(const char **)target = text;
	return NULL;
}

const char *read_word(const char *text, void *target)
{
	*vector_push((struct words *)target) = text;
	return NULL;
}

const char *read_number(const char *text, void *target)
{
	struct maybe_number *number = target;

	number->given = parse_number(text, &number->value);
	return number->given ? NULL : "a number, in decimal or with 0x in hex";
}

const char *read_count(const char *text, void *target)
{
	return parse_number(text, target) && *(uint64_t *)target ? NULL : "a number from 1 up";
}

const char *read_duration(const char *text, void *target)
{
	return parse_duration(text, target) ? NULL : "a time such as 18.25 (seconds) or 100ms";
}

const char *read_size(const char *text, void *target)
{
	return parse_size(text, target) ? NULL : "a size such as 4096, 64K or 16M";
}

int fail(const struct error *error)
{
	tell("%s", error->text);
	return EXIT_UNUSABLE;
}

int fail_usage(const struct command *command, const char *format, ...)
{
	struct buf cause = { 0 };
	va_list args;

	va_start(args, format);
	buf_addv(&cause, format, args);
	va_end(args);
	tell("%s (see 'rdmatrace %s%s--help')", buf_string(&cause), command ? command->name : "",
	     command ? " " : "");
	buf_free(&cause);
	return EXIT_UNUSABLE;
}

int finish_output(struct output *out, int status)
{
	struct error error;

	return output_close(out, &error) ? fail(&error) : status;
}

static void show_flag(struct buf *out, const struct flag *flag)
{
	char usage[80];

	snprintf(usage, sizeof(usage), "--%s %s", flag->name, flag->argument ? flag->argument : "");
	if (flag->letter)
		buf_addf(out, "  -%c, %-22s  %s\n", flag->letter, usage, flag->help);
	else
		buf_addf(out, "      %-22s  %s\n", usage, flag->help);
}

static int show_help(const struct command *command, const struct flag *flags)
{
	struct output out = output_stdout();

	buf_addf(&out.buf, "Usage: rdmatrace %s [OPTION...]", command->name);
	if (command->name_choices)
		command->name_choices(&out.buf);
	buf_addf(&out.buf, "%s%s\n\n", *command->operands ? " " : "", command->operands);
	text_prose(&out, 0, "", command->description);
	if (command->describe_choices)
		command->describe_choices(&out.buf);
	buf_adds(&out.buf, "\nOptions:\n");
	for (; flags->name; flags++)
		show_flag(&out.buf, flags);
	show_flag(&out.buf,
		  &(struct flag){ .letter = 'h', .name = "help", .help = "show this help" });
	buf_adds(&out.buf, "\nExamples:\n");
	for (size_t i = 0; i < ARRAY_SIZE(command->examples) && command->examples[i].purpose; i++)
		buf_addf(&out.buf, "  rdmatrace %s\n      %s\n", command->examples[i].arguments,
			 command->examples[i].purpose);
	return finish_output(&out, EXIT_CLEAN);
}

static int flag_code(const struct flag *flags, size_t index)
{
	return flags[index].letter ? flags[index].letter : FIRST_LONG_ONLY + (int)index;
}

static const struct flag *flatten(struct flag flat[MAX_FLAGS + 1], const struct flag *flags)
{
	size_t count = 0;

	for (; flags->name && count < MAX_FLAGS; flags++) {
		if (*flags->name)
			flat[count++] = *flags;
		for (const struct flag *more = flags->target;
		     !*flags->name && more->name && count < MAX_FLAGS; more++)
			flat[count++] = *more;
	}
	flat[count] = (struct flag){ 0 };
	return flat;
}

int parse_arguments(const struct command *command, const struct flag *flags, int argc, char **argv,
		    struct operands *operands)
{
	struct flag flat[MAX_FLAGS + 1];
	struct option options[MAX_FLAGS + 2] = { { "help", no_argument, NULL, 'h' } };
	char letters[2 * MAX_FLAGS + 4] = "+:h";
	size_t count = 0, used = strlen(letters);
	int code;

	flags = flatten(flat, flags);
	for (; flags[count].name; count++) {
		const struct flag *flag = &flags[count];

		options[count + 1] = (struct option){ flag->name, flag->argument != NULL, NULL,
						      flag_code(flags, count) };
		if (flag->letter)
			letters[used++] = flag->letter;
		if (flag->letter && flag->argument)
			letters[used++] = ':';
	}
	while ((code = getopt_long(argc, argv, letters + !command->runs_program, options, NULL)) !=
	       -1) {
		size_t index = 0;

		if (code == 'h')
			return show_help(command, flags);
		if (code == ':')
			return fail_usage(command, "%s needs a value", argv[optind - 1]);
		while (index < count && flag_code(flags, index) != code)
			index++;
		if (index == count && optopt && strncmp(argv[optind - 1], "--", 2) != 0)
			return fail_usage(command, "unknown option -%c", optopt);
		if (index == count)
			return fail_usage(command, "unknown option %s", argv[optind - 1]);

		const char *expected = flags[index].read(optarg, flags[index].target);

		if (expected)
			return fail_usage(command, "--%s takes %s, not '%s'", flags[index].name,
					  expected, optarg);
	}
	*operands = (struct operands){ argv + optind, (size_t)(argc - optind) };
	return KEEP_GOING;
}
