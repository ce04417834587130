/* The names of types, in casts, sizeof and declarations. */
#include "trace/render/parse.h"

enum { LONG = 0xff };

static const struct {
	const char *name;
	uint8_t size;
	bool is_signed;
} typedefs[] = {
	{ "u8", 1, false },	   { "u16", 2, false },	      { "u32", 4, false },
	{ "u64", 8, false },	   { "s8", 1, true },	      { "s16", 2, true },
	{ "s32", 4, true },	   { "s64", 8, true },	      { "be16", 2, false },
	{ "be32", 4, false },	   { "be64", 8, false },      { "le16", 2, false },
	{ "le32", 4, false },	   { "le64", 8, false },      { "uint8_t", 1, false },
	{ "uint16_t", 2, false },  { "uint32_t", 4, false },  { "uint64_t", 8, false },
	{ "int8_t", 1, true },	   { "int16_t", 2, true },    { "int32_t", 4, true },
	{ "int64_t", 8, true },	   { "uint", 4, false },      { "ulong", LONG, false },
	{ "size_t", LONG, false }, { "ssize_t", LONG, true }, { "uintptr_t", LONG, false },
	{ "loff_t", 8, true },	   { "ktime_t", 8, true },    { "pid_t", 4, true },
	{ "dev_t", 4, false },	   { "gfp_t", 4, false },     { "fmode_t", 4, false },
	{ "umode_t", 2, false },   { "sector_t", 8, false },  { "pgoff_t", LONG, false },
	{ "OM_uint32", 4, false }, { "void", 1, false },
};

static void skip_qualifiers(struct parser *parser)
{
	while (token_take(&parser->at, "const") || token_take(&parser->at, "volatile"))
		continue;
}

static bool parse_keywords(struct parser *parser, struct c_type *type)
{
	const struct token *start = parser->at;
	unsigned longs = 0;

	for (*type = INT_TYPE;; skip_qualifiers(parser)) {
		if (token_take(&parser->at, "unsigned"))
			type->is_signed = false;
		else if (token_take(&parser->at, "char"))
			type->size = 1;
		else if (token_take(&parser->at, "short"))
			type->size = 2;
		else if (token_take(&parser->at, "long"))
			type->size = longs++ ? 8 : (uint8_t)parser->long_size;
		else if (!token_take(&parser->at, "int") && !token_take(&parser->at, "signed"))
			return parser->at != start;
	}
}

static bool find_typedef(const struct parser *parser, struct span name, struct c_type *type)
{
	struct span bare = name;

	if (name.length > 2 && !memcmp(name.text, "__", 2))
		bare = (struct span){ name.text + 2, name.length - 2 };
	*type = (struct c_type){ 0 };
	if (span_is(name, "bool") || span_is(name, "_Bool")) {
		*type = (struct c_type){ .size = 1, .is_bool = true };
		return true;
	}
	for (size_t i = 0; i < ARRAY_SIZE(typedefs); i++) {
		if (span_is(bare, typedefs[i].name)) {
			type->size = typedefs[i].size == LONG ? (uint8_t)parser->long_size
							      : typedefs[i].size;
			type->is_signed = typedefs[i].is_signed;
			return true;
		}
	}
	return name.length > 2 && !memcmp(name.text + name.length - 2, "_t", 2);
}

/* An unknown word is a type if no expression could go on like this. */
static bool used_as_type(const struct token *word)
{
	const struct token *next = word + 1;

	if (next->kind == TOKEN_WORD)
		return true;
	if (token_take(&next, "*"))
		return token_is(next, ")") || token_is(next, "*");
	if (!token_take(&next, ")") || next->kind == TOKEN_END)
		return false;
	return next->kind != TOKEN_SIGN || token_is(next, "(") || token_is(next, "~") ||
	       token_is(next, "!");
}

static bool parse_base(struct parser *parser, struct c_type *type)
{
	const struct token *word = parser->at;

	if (word->kind != TOKEN_WORD || token_is(word, "sizeof"))
		return false;
	if (parse_keywords(parser, type))
		return true;
	parser->at++;
	if (token_is(word, "typeof") || token_is(word, "__typeof__")) {
		parse_expect(parser, "(");

		const struct expr *example = parse_expression(parser);

		*type = example->flaws ? (struct c_type){ 0 } : example->type;
		parse_expect(parser, ")");
		return true;
	}
	if (token_is(word, "struct") || token_is(word, "union") || token_is(word, "enum")) {
		*type = UNSIGNED_TYPE(token_is(word, "enum") ? 4 : 0);
		parser->at += parser->at->kind == TOKEN_WORD;
		return true;
	}
	return find_typedef(parser, word->text, type) || used_as_type(word);
}

bool parse_type(struct parser *parser, struct c_type *type)
{
	const struct token *start = parser->at;

	skip_qualifiers(parser);
	if (!parse_base(parser, type)) {
		parser->at = start;
		return false;
	}
	for (skip_qualifiers(parser); token_take(&parser->at, "*"); skip_qualifiers(parser)) {
		*type = (struct c_type){ .size = (uint8_t)parser->long_size,
					 .is_pointer = true,
					 .item_size = type->size,
					 .item_signed = type->is_signed };
	}
	return true;
}
