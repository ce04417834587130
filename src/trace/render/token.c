#include "trace/render/token.h"

static const char *scan_quoted(const char *at, struct token *token)
{
	char quote = *at++;
	const char *start = at;

	while (*at && *at != quote)
		at += at[0] == '\\' && at[1] ? 2 : 1;
	*token = (struct token){ quote == '"' ? TOKEN_STRING : TOKEN_CHAR,
				 { start, (size_t)(at - start) } };
	return *at ? at + 1 : at;
}

static const char *scan(const char *at, struct token *token)
{
	static const char pairs[][3] = { "->", "<<", ">>", "<=", ">=", "==",
					 "!=", "&&", "||", "++", "--" };

	if (*at == '"' || *at == '\'')
		return scan_quoted(at, token);
	*token = (struct token){ TOKEN_SIGN, { at, 1 } };
	if (is_word(*at)) {
		token->kind = is_digit(*at) ? TOKEN_NUMBER : TOKEN_WORD;
		while (is_word(at[token->text.length]))
			token->text.length++;
	}
	for (size_t i = 0; i < ARRAY_SIZE(pairs); i++) {
		/* An enum that became a negative number makes "--1" of "-NAME". */
		if (at[0] == pairs[i][0] && at[1] == pairs[i][1] &&
		    !(at[1] == '-' && is_digit(at[2])))
			token->text.length = 2;
	}
	return at + token->text.length;
}

struct token *tokenize(const char *text)
{
	VECTOR(struct token) tokens = { 0 };

	while (*(text += strspn(text, " \t\r\n")))
		text = scan(text, vector_push(&tokens));
	for (int i = 0; i < 2; i++)
		*vector_push(&tokens) = (struct token){ TOKEN_END, { text, 0 } };
	return tokens.items;
}

const struct token *token_skip_argument(const struct token *at)
{
	for (size_t depth = 0; at->kind != TOKEN_END; at++) {
		if (at->kind != TOKEN_SIGN)
			continue;

		char sign = at->text.text[0];
		bool closes = sign == ')' || sign == ']' || sign == '}';

		if (!depth && (closes || sign == ','))
			break;
		depth += sign == '(' || sign == '[' || sign == '{';
		depth -= closes;
	}
	return at;
}

/* `*at` is just past the backslash. */
static char escaped(const char **at, const char *end)
{
	static const char letters[] = "abefnrtv", values[] = "\a\b\033\f\n\r\t\v";
	const char *letter = strchr(letters, **at);
	bool hex = **at == 'x';
	int base = hex ? 16 : 8, value = 0, digits = 0;

	if (letter) {
		++*at;
		return values[letter - letters];
	}
	for (*at += hex; *at < end && digits < 3 - hex; ++*at, digits++) {
		int digit = hex_digit(**at);

		if (digit < 0 || digit >= base)
			break;
		value = value * base + digit;
	}
	return (char)(hex || digits ? value : *(*at)++);
}

void token_unescape(struct buf *out, const struct token *token)
{
	const char *end = token->text.text + token->text.length;

	for (const char *at = token->text.text; at < end;) {
		char c = *at++;

		if (c == '\\' && at < end)
			c = escaped(&at, end);
		buf_addc(out, c);
	}
}
