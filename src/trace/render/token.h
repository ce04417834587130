/* The tokens of a print format, which is C after the preprocessor. */
#pragma once

#include "base/alloc.h"
#include "base/buf.h"

enum token_kind { TOKEN_END, TOKEN_WORD, TOKEN_NUMBER, TOKEN_STRING, TOKEN_CHAR, TOKEN_SIGN };

struct token {
	enum token_kind kind;
	struct span text; /* of a string or character: what is between the quotes */
};

/* The list ends with two of TOKEN_END, so that one may look ahead. The caller frees it. */
struct token *tokenize(const char *text);

static inline bool token_is(const struct token *token, const char *text)
{
	return (token->kind == TOKEN_WORD || token->kind == TOKEN_SIGN) &&
	       token->text.text[0] == text[0] && span_is(token->text, text);
}

/* Steps over the next token if it is `text`. */
static inline bool token_take(const struct token **at, const char *text)
{
	bool found = token_is(*at, text);

	*at += found;
	return found;
}

/* The first comma or closing bracket that is outside all brackets, or the end. */
const struct token *token_skip_argument(const struct token *at);

/* Appends the value of a string or character. */
void token_unescape(struct buf *out, const struct token *token);
