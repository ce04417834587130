/* The functions and macros that print formats call. */
#include "trace/render/parse.h"

enum call_kind {
	CALL_HELPER, /* `detail` is the operation */
	CALL_TABLE,  /* likewise */
	CALL_TABLE_64,
	CALL_FIELD, /* likewise; the argument is a field's bare name */
	CALL_SWAP,  /* `detail` is the size */
	CALL_BIG_ENDIAN,
	CALL_LITTLE_ENDIAN,
	CALL_SECONDS, /* `detail` is the operator */
	CALL_FIRST,
	CALL_IS_CONSTANT,
	CALL_CHOOSE,
	CALL_PLURAL,
};

static const struct function {
	const char *name;
	enum call_kind kind;
	unsigned detail;
	unsigned arg_count;
} functions[] = {
	{ "__get_str", CALL_FIELD, EXPR_FIELD_BYTES, 0 },
	{ "__get_rel_str", CALL_FIELD, EXPR_FIELD_BYTES, 0 },
	{ "__get_dynamic_array", CALL_FIELD, EXPR_FIELD_BYTES, 0 },
	{ "__get_rel_dynamic_array", CALL_FIELD, EXPR_FIELD_BYTES, 0 },
	{ "__get_sockaddr", CALL_FIELD, EXPR_FIELD_BYTES, 0 },
	{ "__get_rel_sockaddr", CALL_FIELD, EXPR_FIELD_BYTES, 0 },
	{ "__get_dynamic_array_len", CALL_FIELD, EXPR_LENGTH, 0 },
	{ "__get_rel_dynamic_array_len", CALL_FIELD, EXPR_LENGTH, 0 },
	{ "__get_bitmask", CALL_FIELD, EXPR_BITMASK, 0 },
	{ "__get_rel_bitmask", CALL_FIELD, EXPR_BITMASK, 0 },
	{ "__get_cpumask", CALL_FIELD, EXPR_BITMASK, 0 },
	{ "__get_rel_cpumask", CALL_FIELD, EXPR_BITMASK, 0 },
	{ "__print_dynamic_array", CALL_FIELD, EXPR_ARRAY, 0 },
	{ "__print_symbolic", CALL_TABLE, EXPR_SYMBOLIC, 0 },
	{ "__print_symbolic_u64", CALL_TABLE_64, EXPR_SYMBOLIC, 0 },
	{ "__print_flags", CALL_TABLE, EXPR_FLAGS, 0 },
	{ "__print_flags_u64", CALL_TABLE_64, EXPR_FLAGS, 0 },
	{ "__print_hex", CALL_HELPER, EXPR_HEX, 2 },
	{ "__print_hex_str", CALL_HELPER, EXPR_HEX_STRING, 2 },
	{ "__print_hex_dump", CALL_HELPER, EXPR_HEX_DUMP, 7 },
	{ "__print_array", CALL_HELPER, EXPR_ARRAY, 3 },
	{ "__print_ns_to_secs", CALL_SECONDS, EXPR_DIVIDE, 1 },
	{ "__print_ns_without_secs", CALL_SECONDS, EXPR_REMAINDER, 1 },
	{ "__builtin_bswap16", CALL_SWAP, 2, 1 },
	{ "__builtin_bswap32", CALL_SWAP, 4, 1 },
	{ "__builtin_bswap64", CALL_SWAP, 8, 1 },
	{ "__fswab16", CALL_SWAP, 2, 1 },
	{ "__fswab32", CALL_SWAP, 4, 1 },
	{ "__fswab64", CALL_SWAP, 8, 1 },
	{ "ntohs", CALL_BIG_ENDIAN, 2, 1 },
	{ "ntohl", CALL_BIG_ENDIAN, 4, 1 },
	{ "be16_to_cpu", CALL_BIG_ENDIAN, 2, 1 },
	{ "be32_to_cpu", CALL_BIG_ENDIAN, 4, 1 },
	{ "be64_to_cpu", CALL_BIG_ENDIAN, 8, 1 },
	{ "le16_to_cpu", CALL_LITTLE_ENDIAN, 2, 1 },
	{ "le32_to_cpu", CALL_LITTLE_ENDIAN, 4, 1 },
	{ "le64_to_cpu", CALL_LITTLE_ENDIAN, 8, 1 },
	{ "ktime_to_ns", CALL_FIRST, 0, 1 },
	{ "__builtin_expect", CALL_FIRST, 0, 2 },
	{ "__builtin_constant_p", CALL_IS_CONSTANT, 0, 1 },
	{ "__builtin_choose_expr", CALL_CHOOSE, 0, 3 },
	{ "str_plural", CALL_PLURAL, 0, 1 },
};

/* str_yes_no() and its relatives spell out both of their answers. */
static const char *const word_pairs[][2] = {
	{ "yes", "no" },	   { "on", "off" },  { "true", "false" }, { "enable", "disable" },
	{ "enabled", "disabled" }, { "hi", "lo" },   { "high", "low" },	  { "read", "write" },
	{ "assert", "deassert" },  { "up", "down" },
};

static bool spells(struct span name, const char *yes, const char *no)
{
	struct buf spelled = { 0 };

	buf_addf(&spelled, "str_%s_%s", yes, no);

	bool same = span_is(name, buf_string(&spelled));

	buf_free(&spelled);
	return same;
}

static const struct expr *choose_word(struct parser *parser, const struct expr *condition,
				      const char *yes, const char *no)
{
	return tree_choice(parser, condition, tree_literal(parser, span_of(yes)),
			   tree_literal(parser, span_of(no)));
}

static const struct expr *parse_other(struct parser *parser, struct span name)
{
	for (size_t i = 0; i < ARRAY_SIZE(word_pairs) * 2; i++) {
		const char *yes = word_pairs[i / 2][i % 2], *no = word_pairs[i / 2][1 - i % 2];

		if (spells(name, yes, no))
			return choose_word(parser, parse_expression(parser), yes, no);
	}
	do
		parser->at = token_skip_argument(parser->at);
	while (token_take(&parser->at, ","));
	return tree_unknown(parser, FLAW_OTHER);
}

static const struct expr *parse_field_call(struct parser *parser, enum expr_op op)
{
	const struct field *field = field_named(parser->type, parser->at);

	if (!field)
		return parse_other(parser, span_of(""));
	parser->at++;

	struct expr *length = tree_node(parser, EXPR_LENGTH, UNSIGNED_TYPE(4), NULL, 0);
	const struct expr *args[3] = { tree_field_bytes(parser, field), length };

	length->field = field;
	if (op == EXPR_FIELD_BYTES || op == EXPR_LENGTH)
		return args[op == EXPR_LENGTH];
	if (op == EXPR_BITMASK)
		return tree_node(parser, op, args[0]->type, args, 1);
	parse_expect(parser, ",");
	args[2] = parse_expression(parser);
	return tree_node(parser, op, args[0]->type, args,
			 3); /* the count is cut to what there is */
}

/* { value, "name" }. False for the entry without a name that ends a table. */
static bool parse_entry(struct parser *parser, struct expr *table)
{
	parse_expect(parser, "{");
	if (token_take(&parser->at, "}"))
		return false;

	const struct expr *value = parse_expression(parser);

	parse_expect(parser, ",");

	const struct expr *name = parse_expression(parser);

	token_take(&parser->at, ",");
	parse_expect(parser, "}");
	/* Without its entry, a value whose enum is unresolved prints as a number. */
	if (value->op == EXPR_CONSTANT && name->op == EXPR_LITERAL)
		*vector_push(&table->table) =
			(struct named_value){ value->value & table->value, name->text };
	return name->op != EXPR_CONSTANT;
}

static const struct expr *parse_table(struct parser *parser, const struct function *function)
{
	const struct expr *value = parse_expression(parser);
	struct expr *table = tree_node(parser, function->detail, UNSIGNED_TYPE(8), &value, 1);

	table->value =
		fit_number(UINT64_MAX, function->kind == CALL_TABLE ? parser->long_size : 8, false);
	if (table->op == EXPR_FLAGS) {
		parse_expect(parser, ",");
		table->text = parse_expression(parser)->text;
		table->text.length = min_u64(table->text.length, 16);
	}
	while (!parser->lost && token_take(&parser->at, ",") && token_is(parser->at, "{")) {
		if (!parse_entry(parser, table))
			break;
	}
	do
		parser->at = token_skip_argument(parser->at);
	while (token_take(&parser->at, ","));
	return table;
}

static const struct expr *apply(struct parser *parser, const struct function *function,
				const struct expr *const *args)
{
	bool big_endian = (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__) != parser->type->trace->swapped;

	switch (function->kind) {
	case CALL_BIG_ENDIAN:
	case CALL_LITTLE_ENDIAN:
		if (big_endian == (function->kind == CALL_BIG_ENDIAN))
			return tree_cast(parser, UNSIGNED_TYPE(function->detail), args[0]);
		return tree_swap(parser, function->detail, args[0]);
	case CALL_SWAP:
		return tree_swap(parser, function->detail, args[0]);
	case CALL_SECONDS:
		return tree_binary(parser, function->detail, args[0],
				   tree_constant(parser, NS_PER_S, UNSIGNED_TYPE(8)));
	case CALL_FIRST:
		return args[0];
	case CALL_IS_CONSTANT:
		return tree_constant(parser, args[0]->op == EXPR_CONSTANT, INT_TYPE);
	case CALL_CHOOSE:
		return tree_choice(parser, args[0], args[1], args[2]);
	case CALL_PLURAL:
		return choose_word(parser,
				   tree_binary(parser, EXPR_EQUAL, args[0],
					       tree_constant(parser, 1, INT_TYPE)),
				   "", "s");
	default:
		return tree_node(parser, function->detail, UNSIGNED_TYPE(8), args,
				 function->arg_count);
	}
}

static const struct expr *parse_known(struct parser *parser, const struct function *function)
{
	if (function->kind == CALL_FIELD)
		return parse_field_call(parser, function->detail);
	if (function->kind == CALL_TABLE || function->kind == CALL_TABLE_64)
		return parse_table(parser, function);

	const struct expr *args[EXPR_MAX_ARGS] = { parse_expression(parser) };

	for (unsigned i = 1; i < function->arg_count; i++) {
		parse_expect(parser, ",");
		args[i] = parse_expression(parser);
	}
	return apply(parser, function, args);
}

const struct expr *parse_call(struct parser *parser, struct span name)
{
	size_t i = 0;

	while (i < ARRAY_SIZE(functions) && !span_is(name, functions[i].name))
		i++;

	const struct expr *expr = i < ARRAY_SIZE(functions) ? parse_known(parser, &functions[i])
							    : parse_other(parser, name);

	parse_expect(parser, ")");
	return expr;
}
