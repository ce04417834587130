#include "capture/own/user_print.h"

#include <stdlib.h>

enum { MAX_SPELLED_OUT = 128 };

struct print {
	struct buf format, arguments;
	const char *rest; /* of the arguments that came in */
	const char *fields;
};

struct shape {
	unsigned long size, count; /* of an item, and 0 unless it is an array */
	bool is_signed;
};

struct span c_token(const char *text)
{
	size_t length = 1;

	if (*text == '"' || *text == '\'') {
		while (text[length] && text[length] != *text)
			length += text[length] == '\\' && text[length + 1] ? 2 : 1;
		length += text[length] != '\0';
	}
	while (is_word(*text) && is_word(text[length]))
		length++;
	return (struct span){ text, length };
}

struct span c_balanced(const char *text, const char *stops)
{
	const char *at = text;

	for (int depth = 0; *at && (depth || !strchr(stops, *at)); at += c_token(at).length) {
		depth += !!strchr("([{", *at) - !!strchr(")]}", *at);
		if (depth < 0)
			break;
	}
	return (struct span){ text, (size_t)(at - text) };
}

void c_quote(struct buf *out, struct span text)
{
	buf_addc(out, '"');
	for (size_t i = 0; i < text.length; i++) {
		char c = text.text[i];

		if (c == '\n' || c == '\t')
			buf_adds(out, c == '\n' ? "\\n" : "\\t");
		else
			buf_addf(out, c == '"' || c == '\\' ? "\\%c" : "%c", c);
	}
	buf_addc(out, '"');
}

static struct span take_argument(const char **rest)
{
	struct span argument = c_balanced(*rest + strspn(*rest, " "), ",");

	*rest = argument.text + argument.length;
	*rest += **rest == ',';
	while (argument.length && argument.text[argument.length - 1] == ' ')
		argument.length--;
	return argument;
}

static void keep_argument(struct print *print, struct span argument)
{
	if (argument.length)
		buf_addf(&print->arguments, ", %.*s", (int)argument.length, argument.text);
}

/* Zeroed, unless the argument is a field and nothing more. */
static struct shape shape_of(const struct print *print, struct span argument)
{
	static const char prefix[] = "REC->";
	const size_t skip = sizeof(prefix) - 1;

	if (argument.length <= skip || memcmp(argument.text, prefix, skip) != 0)
		return (struct shape){ 0 };

	struct span name = { argument.text + skip, argument.length - skip };

	for (const char *at = print->fields; (at = strchr(at, ' ')); at++) {
		if (strncmp(at + 1, name.text, name.length) != 0)
			continue;

		const char *end = at + 1 + name.length, *size = strstr(end, "\tsize:");

		if (!size || (*end != ';' && *end != '['))
			continue;

		unsigned long count = *end == '[' ? strtoul(end + 1, NULL, 10) : 0;
		char *sign;
		unsigned long bytes = strtoul(size + strlen("\tsize:"), &sign, 10);

		return (struct shape){ count ? bytes / count : bytes, count,
				       !strncmp(sign, ";\tsigned:1", strlen(";\tsigned:1")) };
	}
	return (struct shape){ 0 };
}

/*
 * trace-cmd has its own idea of __print_array, so each item gets conversions of its own. A value
 * that __print_symbolic lacks comes out in hex.
 */
static bool spell_out_array(struct print *print, struct span argument)
{
	static const char call[] = "__print_array(";

	if (strncmp(argument.text, call, strlen(call)) != 0)
		return false;

	const char *rest = argument.text + strlen(call);
	struct span array = take_argument(&rest), count = take_argument(&rest);
	struct shape shape = shape_of(print, array);

	if (strtoul(take_argument(&rest).text, NULL, 10) != shape.size || !shape.count ||
	    shape.count > MAX_SPELLED_OUT || !shape.size || shape.size > 8 ||
	    rest + 1 != argument.text + argument.length)
		return false;
	buf_addc(&print->format, '{');
	for (unsigned long i = 0; i < shape.count; i++) {
		struct buf test = { 0 };

		buf_addf(&test, "((%.*s) > %lu)", (int)count.length, count.text, i);
		buf_adds(&print->format, i ? "%s%s" : "%s");
		if (i)
			buf_addf(&print->arguments, ", %s ? \",\" : \"\"", test.data);
		buf_addf(&print->arguments,
			 ", %s ? __print_symbolic((%.*s[%lu]) & 0x%llx, { 0, \"0x0\" }) : \"\"",
			 test.data, (int)array.length, array.text, i,
			 ~0ULL >> (64 - 8 * shape.size));
		buf_free(&test);
	}
	buf_addc(&print->format, '}');
	return true;
}

/* Gives what follows the conversion. */
static const char *convert(struct print *print, const char *start)
{
	const char *length = start + 1 + strspn(start + 1, "#-+ 0123456789.*");
	const char *letter = length + strspn(length, "hlLzZtj");
	bool is_plain = letter == start + 1;

	for (const char *at = start; at < length; at++)
		if (*at == '*')
			keep_argument(print, take_argument(&print->rest));

	struct span argument =
		*letter && *letter != '%' ? take_argument(&print->rest) : span_of("");
	struct shape shape = shape_of(print, argument);

	if (is_plain && *letter == 's' && spell_out_array(print, argument))
		return letter + 1;
	keep_argument(print, argument);
	if (is_plain && *letter == 'p' && (!is_word(letter[1]) || letter[1] == '_')) {
		buf_addf(&print->format, "%%0%zulx", 2 * sizeof(void *));
		return letter + 1;
	}
	buf_add(&print->format, start, (size_t)(letter - start));
	/* trace-cmd does not extend the sign of a narrow field. */
	if (letter == length && (*letter == 'd' || *letter == 'i') && shape.is_signed &&
	    shape.size < sizeof(int))
		buf_adds(&print->format, shape.size == 1 ? "hh" : "h");
	if (*letter)
		buf_addc(&print->format, *letter++);
	return letter;
}

void user_print(struct buf *out, const char *format, const char *arguments, const char *fields)
{
	struct print print = { .rest = arguments, .fields = fields };

	/* Readers differ on a last newline. */
	while (*format && strcmp(format, "\n") != 0) {
		if (*format == '%')
			format = convert(&print, format);
		else
			buf_addc(&print.format, *format++);
	}
	c_quote(out, buf_span(&print.format));
	buf_add(out, print.arguments.data, print.arguments.length);
	buf_free(&print.format);
	buf_free(&print.arguments);
}
