/* C's expressions, by recursive descent. */
#include "trace/render/parse.h"

enum { MAX_DEPTH = 400 };

static const struct expr *parse_unary(struct parser *parser);

static const struct expr *give_up(struct parser *parser)
{
	parser->lost = true;
	return tree_unknown(parser, FLAW_OTHER);
}

void parse_expect(struct parser *parser, const char *text)
{
	if (!token_take(&parser->at, text))
		parser->lost = true;
}

const struct field *field_named(const struct event_type *type, const struct token *name)
{
	for (size_t i = 0; name->kind == TOKEN_WORD && i < type->fields.count; i++) {
		if (token_is(name, type->fields.items[i].name))
			return &type->fields.items[i];
	}
	return NULL;
}

static const struct expr *integer(struct parser *parser, int64_t value)
{
	struct c_type type = { .size = value == (int32_t)value ? 4 : 8, .is_signed = true };

	return tree_constant(parser, (uint64_t)value, type);
}

/* Its type is the first that holds it, of those that its base and suffix allow. */
static const struct expr *parse_number(struct parser *parser, struct span text)
{
	char *end;
	uint64_t value = strtoull(text.text, &end, 0);
	struct c_type type = INT_TYPE;
	unsigned longs = 0;

	for (; end < text.text + text.length; end++) {
		if ((*end | 0x20) == 'u')
			type.is_signed = false;
		else if ((*end | 0x20) == 'l')
			type.size = longs++ ? 8 : (uint8_t)parser->long_size;
		else
			return give_up(parser);
	}
	if (value > UINT32_MAX || (value > INT32_MAX && type.is_signed && text.text[0] != '0'))
		type.size = 8;
	if (value > (type.size == 8 ? (uint64_t)INT64_MAX : (uint64_t)INT32_MAX))
		type.is_signed = false;
	return tree_constant(parser, value, type);
}

static const struct expr *parse_quoted(struct parser *parser, const struct token *first)
{
	struct buf text = { 0 };

	token_unescape(&text, first);
	while (first->kind == TOKEN_STRING && parser->at->kind == TOKEN_STRING)
		token_unescape(&text, parser->at++);

	const struct expr *expr = first->kind == TOKEN_STRING
					  ? tree_literal(parser, buf_span(&text))
					  : integer(parser, (uint8_t)*buf_string(&text));

	buf_free(&text);
	return expr;
}

static const struct expr *parse_field(struct parser *parser)
{
	const struct field *field = field_named(parser->type, parser->at);

	if (!field)
		return give_up(parser);
	parser->at++;
	return tree_field(parser, field);
}

/* Names of the core kernel that formats leave unresolved, and whose values have never changed. */
static const struct enum_value everywhere[] = {
	{ "NULL", 0 },
	{ "false", 0 },
	{ "true", 1 },
	{ "DUMP_PREFIX_NONE", 0 },
	{ "DUMP_PREFIX_ADDRESS", 1 },
	{ "DUMP_PREFIX_OFFSET", 2 },
	{ "HRTIMER_MODE_ABS", 0 },
	{ "HRTIMER_MODE_REL", 1 },
	{ "HRTIMER_MODE_ABS_PINNED", 2 },
	{ "HRTIMER_MODE_REL_PINNED", 3 },
	{ "HRTIMER_MODE_ABS_SOFT", 4 },
	{ "HRTIMER_MODE_REL_SOFT", 5 },
	{ "HRTIMER_MODE_ABS_PINNED_SOFT", 6 },
	{ "HRTIMER_MODE_REL_PINNED_SOFT", 7 },
	{ "HRTIMER_MODE_ABS_HARD", 8 },
	{ "HRTIMER_MODE_REL_HARD", 9 },
	{ "HRTIMER_MODE_ABS_PINNED_HARD", 10 },
	{ "HRTIMER_MODE_REL_PINNED_HARD", 11 },
};

static const struct expr *parse_name(struct parser *parser, const struct token *name)
{
	const struct trace *trace = parser->type->trace;
	int64_t value;

	if (token_is(name, "REC") && token_take(&parser->at, "->"))
		return parse_field(parser);
	if (token_take(&parser->at, "("))
		return parse_call(parser, name->text);
	for (unsigned i = parser->local_count; i--;) {
		struct span local = parser->locals[i].name;

		if (local.length == name->text.length &&
		    !memcmp(local.text, name->text.text, local.length))
			return parser->locals[i].value;
	}
	for (size_t i = 0; i < ARRAY_SIZE(everywhere); i++) {
		if (token_is(name, everywhere[i].name))
			return integer(parser, everywhere[i].value);
	}
	if (trace->find_enum && trace->find_enum(name->text, &value))
		return integer(parser, value);
	return tree_unknown(parser, FLAW_NAME);
}

static void parse_declaration(struct parser *parser, struct c_type type)
{
	const struct token *name = parser->at;

	parser->at += name->kind == TOKEN_WORD;
	parse_expect(parser, "=");

	const struct expr *value = tree_cast(parser, type, parse_expression(parser));

	if (parser->local_count == MAX_LOCALS) {
		parser->lost = true;
		return;
	}
	parser->locals[parser->local_count].name = name->text;
	parser->locals[parser->local_count++].value = value;
}

/* ({ int a = ...; ...; }), as min() and its like expand. Nothing in it may be assigned to again. */
static const struct expr *parse_block(struct parser *parser)
{
	unsigned outer_locals = parser->local_count;
	const struct expr *last = NULL;
	struct c_type type;

	while (!parser->lost && !token_take(&parser->at, "}")) {
		/* What we cannot follow may have had an effect. */
		if (last && last->flaws & FLAW_OTHER)
			parser->lost = true;
		else if (parse_type(parser, &type))
			parse_declaration(parser, type);
		else
			last = parse_expression(parser);
		parse_expect(parser, ";");
	}
	parser->local_count = outer_locals;
	return last ? last : give_up(parser);
}

static const struct expr *parse_bracketed(struct parser *parser)
{
	/* Macros leave (REC)->name. */
	if (token_is(parser->at, "REC") && token_is(parser->at + 1, ")")) {
		parser->at += 2;
		parse_expect(parser, "->");
		return parse_field(parser);
	}

	const struct expr *expr =
		token_take(&parser->at, "{") ? parse_block(parser) : parse_expression(parser);

	parse_expect(parser, ")");
	return expr;
}

/* Before Linux 4.10 ktime_t was a union, and formats say ((ktime_t){ .tv64 = value }).tv64. */
static const struct expr *parse_ktime(struct parser *parser)
{
	parse_expect(parser, ".");
	parse_expect(parser, "tv64");
	parse_expect(parser, "=");

	const struct expr *value = parse_expression(parser);

	parse_expect(parser, "}");
	return value;
}

static const struct expr *parse_primary(struct parser *parser)
{
	const struct token *token = parser->at;

	if (token_take(&parser->at, "("))
		return parse_bracketed(parser);
	if (token_take(&parser->at, "{"))
		return parse_ktime(parser);
	if (token->kind == TOKEN_END || token->kind == TOKEN_SIGN)
		return give_up(parser);
	parser->at++;
	if (token->kind == TOKEN_NUMBER)
		return parse_number(parser, token->text);
	return token->kind == TOKEN_WORD ? parse_name(parser, token) : parse_quoted(parser, token);
}

static const struct expr *parse_postfix(struct parser *parser)
{
	const struct expr *expr = parse_primary(parser);

	while (!parser->lost) {
		if (token_take(&parser->at, "[")) {
			expr = tree_index(parser, expr, parse_expression(parser));
			parse_expect(parser, "]");
		} else if (token_take(&parser->at, ".") || token_take(&parser->at, "->")) {
			if (!token_is(parser->at, "tv64"))
				expr = tree_unknown(parser, FLAW_OTHER);
			parser->at += parser->at->kind == TOKEN_WORD;
		} else {
			break;
		}
	}
	return expr;
}

/* "(type)" */
static bool parse_bracketed_type(struct parser *parser, struct c_type *type)
{
	const struct token *start = parser->at;

	if (token_take(&parser->at, "(") && parse_type(parser, type)) {
		parse_expect(parser, ")");
		return true;
	}
	parser->at = start;
	return false;
}

static const struct expr *parse_sizeof(struct parser *parser)
{
	struct c_type type;
	uint64_t size = 0;

	if (parse_bracketed_type(parser, &type)) {
		size = type.size;
	} else {
		const struct expr *operand = parse_unary(parser);

		if (operand->op == EXPR_FIELD_BYTES && operand->field->place == FIELD_INLINE)
			size = operand->field->size;
		else if (operand->op == EXPR_LITERAL)
			size = operand->text.length + 1;
		else if (!operand->flaws)
			size = operand->type.size;
	}
	return size ? tree_constant(parser, size, UNSIGNED_TYPE(parser->long_size))
		    : tree_unknown(parser, FLAW_OTHER);
}

static const struct expr *address_of(struct parser *parser, const struct expr *operand)
{
	if (operand->op == EXPR_FIELD)
		return tree_field_bytes(parser, operand->field);
	if (operand->op == EXPR_INDEX)
		return tree_binary(parser, EXPR_ADD, operand->args[0], operand->args[1]);
	return operand->is_data ? operand : tree_unknown(parser, FLAW_NAME);
}

static const struct expr *apply_prefix(struct parser *parser, char sign, const struct expr *operand)
{
	switch (sign) {
	case '-':
		return tree_binary(parser, EXPR_SUBTRACT, integer(parser, 0), operand);
	case '+':
		return tree_binary(parser, EXPR_ADD, integer(parser, 0), operand);
	case '~':
		return tree_binary(parser, EXPR_XOR, integer(parser, -1), operand);
	case '!':
		return tree_binary(parser, EXPR_EQUAL, integer(parser, 0), operand);
	case '*':
		return tree_index(parser, operand, integer(parser, 0));
	default:
		return address_of(parser, operand);
	}
}

static const struct expr *parse_prefixed(struct parser *parser)
{
	const struct token *token = parser->at;
	struct c_type type;

	if (token->kind == TOKEN_SIGN && token->text.length == 1 &&
	    strchr("-+~!*&", token->text.text[0])) {
		parser->at++;
		return apply_prefix(parser, token->text.text[0], parse_unary(parser));
	}
	if (token_take(&parser->at, "sizeof"))
		return parse_sizeof(parser);
	if (parse_bracketed_type(parser, &type))
		return tree_cast(parser, type, parse_unary(parser));
	return parse_postfix(parser);
}

/* Every cycle of the grammar passes through here. */
static const struct expr *descend(struct parser *parser,
				  const struct expr *(*parse)(struct parser *parser))
{
	if (parser->lost || parser->depth >= MAX_DEPTH)
		return give_up(parser);
	parser->depth++;

	const struct expr *expr = parse(parser);

	parser->depth--;
	return expr;
}

static const struct expr *parse_unary(struct parser *parser)
{
	return descend(parser, parse_prefixed);
}

static const struct infix {
	const char *sign;
	enum expr_op op;
	int rank;
} infixes[] = {
	{ "||", EXPR_EITHER, 1 },      { "&&", EXPR_BOTH, 2 },	   { "|", EXPR_OR, 3 },
	{ "^", EXPR_XOR, 4 },	       { "&", EXPR_AND, 5 },	   { "==", EXPR_EQUAL, 6 },
	{ "!=", EXPR_UNEQUAL, 6 },     { "<", EXPR_LESS, 7 },	   { ">", EXPR_GREATER, 7 },
	{ "<=", EXPR_AT_MOST, 7 },     { ">=", EXPR_AT_LEAST, 7 }, { "<<", EXPR_SHIFT_LEFT, 8 },
	{ ">>", EXPR_SHIFT_RIGHT, 8 }, { "+", EXPR_ADD, 9 },	   { "-", EXPR_SUBTRACT, 9 },
	{ "*", EXPR_MULTIPLY, 10 },    { "/", EXPR_DIVIDE, 10 },   { "%", EXPR_REMAINDER, 10 },
};

static const struct infix *find_infix(const struct token *token)
{
	for (size_t i = 0; i < ARRAY_SIZE(infixes); i++) {
		if (token_is(token, infixes[i].sign))
			return &infixes[i];
	}
	return NULL;
}

static const struct expr *parse_binary(struct parser *parser, int above_rank)
{
	const struct expr *left = parse_unary(parser);
	const struct infix *infix;

	while (!parser->lost && (infix = find_infix(parser->at)) && infix->rank > above_rank) {
		parser->at++;
		parser->depth++;
		left = tree_binary(parser, infix->op, left, parse_binary(parser, infix->rank));
		parser->depth--;
	}
	return left;
}

static const struct expr *parse_choice(struct parser *parser)
{
	const struct expr *condition = parse_binary(parser, 0);

	if (!token_take(&parser->at, "?"))
		return condition;

	const struct expr *yes = token_is(parser->at, ":") ? condition : parse_expression(parser);

	parse_expect(parser, ":");
	return tree_choice(parser, condition, yes, parse_expression(parser));
}

const struct expr *parse_expression(struct parser *parser)
{
	return descend(parser, parse_choice);
}
