/* Readers know none of a program's constants, so each is written as a number. */
#include "capture/own/user_format.h"

#include <inttypes.h>
#include <rdmatrace/detail/abi.h>
#include <stdlib.h>

#include "capture/own/user_print.h"

#define MARKER "RDMATRACE_VALUE"

/* Past the end, it gives empty strings. */
static const char *take(struct span *strings)
{
	const char *text = strings->text, *end = memchr(text, '\0', strings->length);

	if (!end)
		return "";
	*strings = (struct span){ end + 1, strings->length - (size_t)(end + 1 - text) };
	return text;
}

static bool equal_but_for_spaces(const char *text, struct span other)
{
	for (size_t at = 0; at < other.length; at++) {
		text += strspn(text, " ");
		if (other.text[at] != ' ' && other.text[at] != *text++)
			return false;
	}
	return !text[strspn(text, " ")];
}

static void add_symbol(struct buf *out, uint64_t value, const char *name)
{
	buf_addf(out, "{ 0x%" PRIx64 ", ", value);
	c_quote(out, span_of(name));
	buf_adds(out, " }");
}

static void add_table(struct buf *out, struct span symbols)
{
	const char *separator = "";

	for (const char *text; *(text = take(&symbols)); separator = ", ") {
		uint64_t value = strtoull(text, NULL, 16);
		const char *name = take(&symbols);

		buf_adds(out, separator);
		add_symbol(out, value, name);
		/* trace-cmd reads a negative int without its sign. */
		if ((int64_t)value < 0 && (int64_t)value >= INT32_MIN) {
			buf_adds(out, ", ");
			add_symbol(out, (uint32_t)value, name);
		}
	}
}

static bool add_constant(struct buf *out, struct span constants, struct span text, bool is_marked)
{
	for (const char *head; *(head = take(&constants));) {
		int kind = *head - '0';

		if ((kind != RDMATRACE_ENUM) == is_marked && equal_but_for_spaces(head + 1, text)) {
			if (kind == RDMATRACE_TABLE)
				add_table(out, constants);
			else
				buf_addf(out, "%" PRId64,
					 (int64_t)strtoull(take(&constants), NULL, 16));
			return true;
		}
		while (*take(&constants))
			take(&constants);
	}
	return false;
}

static void add_arguments(struct buf *out, const char *arguments, struct span constants)
{
	bool is_member = false;

	while (*arguments) {
		struct span token = c_token(arguments);
		bool is_marked = span_is(token, MARKER) && arguments[token.length] == '(';

		arguments += token.length;
		if (is_marked) {
			token = c_balanced(arguments + 1, "");
			arguments = token.text + token.length + (token.text[token.length] != '\0');
		}
		if (is_member || !add_constant(out, constants, token, is_marked))
			buf_add(out, token.text, token.length);
		is_member = out->length > 2 && !memcmp(out->data + out->length - 2, "->", 2);
	}
}

void user_format_head(const char *name, unsigned id, struct buf *out)
{
	buf_addf(out,
		 "name: %s\nID: %u\nformat:\n"
		 "\tfield:unsigned short common_type;\toffset:0;\tsize:2;\tsigned:0;\n"
		 "\tfield:unsigned char common_flags;\toffset:2;\tsize:1;\tsigned:0;\n"
		 "\tfield:unsigned char common_preempt_count;\toffset:3;\tsize:1;\tsigned:0;\n"
		 "\tfield:int common_pid;\toffset:4;\tsize:4;\tsigned:1;\n\n",
		 name, id);
}

const char *user_format(struct span description, unsigned id, struct buf *out)
{
	const char *system = take(&description), *name = take(&description);
	const char *format = take(&description), *arguments = take(&description);
	const char *fields = take(&description);
	struct buf resolved = { 0 };

	if (!*system || !*name || !description.length)
		return NULL;
	user_format_head(name, id, out);
	buf_addf(out, "%s\nprint fmt: ", fields);
	add_arguments(&resolved, arguments, description);
	user_print(out, format, buf_string(&resolved), fields);
	buf_free(&resolved);
	buf_addc(out, '\n');
	return system;
}
