/* Builds trees by C's rules for types. */
#include "trace/render/parse.h"

/* Evaluation recurses, and a local variable that is used twice is evaluated twice. */
enum { MAX_HEIGHT = 400, MAX_WEIGHT = 8192 };

void expr_pool_free(struct expr_pool *pool)
{
	for (size_t i = 0; i < pool->exprs.count; i++) {
		free(pool->exprs.items[i]->table.items);
		free(pool->exprs.items[i]);
	}
	for (size_t i = 0; i < pool->texts.count; i++)
		free(pool->texts.items[i]);
	free(pool->exprs.items);
	free(pool->texts.items);
}

struct expr *tree_node(struct parser *parser, enum expr_op op, struct c_type type,
		       const struct expr *const *args, size_t count)
{
	struct expr *expr = xmalloc(sizeof(*expr));

	*vector_push(&parser->pool->exprs) = expr;
	*expr = (struct expr){ .op = op, .type = type, .is_data = op >= EXPR_LITERAL, .weight = 1 };
	for (size_t i = 0; i < count; i++) {
		expr->args[i] = args[i];
		expr->flaws |= args[i]->flaws;
		expr->height = (uint32_t)max_u64(expr->height, args[i]->height + 1);
		expr->weight = (uint32_t)min_u64(expr->weight + args[i]->weight, MAX_WEIGHT);
	}
	if (expr->height >= MAX_HEIGHT || expr->weight == MAX_WEIGHT)
		expr->flaws |= FLAW_OTHER;
	return expr;
}

static const struct expr *folded(struct expr *expr)
{
	for (size_t i = 0; i < EXPR_MAX_ARGS && expr->args[i]; i++) {
		if (expr->args[i]->op != EXPR_CONSTANT)
			return expr;
	}
	*expr = (struct expr){ .op = EXPR_CONSTANT,
			       .type = expr->type,
			       .value = expr_compute(expr, NULL),
			       .weight = 1 };
	return expr;
}

const struct expr *tree_unknown(struct parser *parser, uint8_t flaws)
{
	struct expr *expr = tree_node(parser, EXPR_UNKNOWN, INT_TYPE, NULL, 0);

	expr->flaws = flaws;
	return expr;
}

const struct expr *tree_constant(struct parser *parser, uint64_t value, struct c_type type)
{
	struct expr *expr = tree_node(parser, EXPR_CONSTANT, type, NULL, 0);

	expr->value = fit_number(value, type.size, type.is_signed);
	return expr;
}

static struct c_type pointer_to(const struct parser *parser, size_t item_size, bool item_signed)
{
	return (struct c_type){ .size = (uint8_t)parser->long_size,
				.is_pointer = true,
				.item_size = (uint8_t)item_size,
				.item_signed = item_signed };
}

const struct expr *tree_literal(struct parser *parser, struct span text)
{
	struct expr *expr = tree_node(parser, EXPR_LITERAL, pointer_to(parser, 1, false), NULL, 0);
	char *copy = xstrndup(text.text, text.length);

	*vector_push(&parser->pool->texts) = copy;
	expr->text = span_of(copy);
	return expr;
}

const struct expr *tree_field_bytes(struct parser *parser, const struct field *field)
{
	size_t size = field_is_scalar(field) ? field->size : field_item_size(field);
	struct expr *expr = tree_node(parser, EXPR_FIELD_BYTES,
				      pointer_to(parser, size, field->is_signed), NULL, 0);

	expr->field = field;
	return expr;
}

const struct expr *tree_field(struct parser *parser, const struct field *field)
{
	if (!field_is_scalar(field))
		return tree_field_bytes(parser, field);

	struct c_type type = { .size = (uint8_t)field->size,
			       .is_signed = field->is_signed,
			       .is_pointer = field->kind == FIELD_POINTER };
	struct expr *expr = tree_node(parser, EXPR_FIELD, type, NULL, 0);

	if (type.is_pointer && (strstr(field->c_type, "void *") || strstr(field->c_type, "char *")))
		expr->type.item_size = 1;
	expr->field = field;
	return expr;
}

static const struct expr *advance(struct parser *parser, struct c_type type,
				  const struct expr *pointer, const struct expr *items)
{
	const struct expr *args[] = { pointer, items };
	struct expr *expr = tree_node(parser, EXPR_ADVANCE, type, args, 2);

	expr->value = pointer->type.item_size;
	return expr;
}

const struct expr *tree_cast(struct parser *parser, struct c_type type, const struct expr *value)
{
	const struct expr *zero = tree_constant(parser, 0, INT_TYPE);

	if (type.is_bool)
		return tree_binary(parser, EXPR_UNEQUAL, value, zero);
	if (!type.size || value->op >= EXPR_SYMBOLIC)
		return value;
	if (!value->is_data)
		return folded(tree_node(parser, EXPR_CAST, type, &value, 1));
	if (!type.is_pointer)
		return tree_unknown(parser, FLAW_OTHER);

	struct expr *copy = tree_node(parser, value->op, type, NULL, 0);

	*copy = *value;
	copy->type = type;
	return copy;
}

const struct expr *tree_swap(struct parser *parser, unsigned size, const struct expr *value)
{
	return folded(tree_node(parser, EXPR_SWAP, UNSIGNED_TYPE(size), &value, 1));
}

const struct expr *tree_index(struct parser *parser, const struct expr *array,
			      const struct expr *index)
{
	const struct expr *args[] = { array, index };
	struct c_type item = { .size = array->type.item_size,
			       .is_signed = array->type.item_signed };

	if (!array->is_data || !item.size)
		return tree_unknown(parser, array->flaws ? array->flaws : FLAW_OTHER);
	return tree_node(parser, EXPR_INDEX, item, args, 2);
}

static struct c_type promoted(struct c_type type)
{
	if (type.size < 4)
		return INT_TYPE;
	return (struct c_type){ .size = type.size, .is_signed = type.is_signed };
}

static struct c_type common_type(struct c_type a, struct c_type b)
{
	a = promoted(a);
	b = promoted(b);
	if (a.size != b.size)
		return a.size > b.size ? a : b;
	return a.is_signed ? b : a;
}

static const struct expr *move_pointer(struct parser *parser, enum expr_op op,
				       const struct expr *pointer, const struct expr *items)
{
	struct c_type number = UNSIGNED_TYPE(parser->long_size);

	if (!pointer->type.item_size || items->is_data || (pointer->is_data && op != EXPR_ADD))
		return tree_unknown(parser, FLAW_OTHER);
	if (pointer->is_data)
		return advance(parser, pointer->type, pointer, items);

	const struct expr *size = tree_constant(parser, pointer->type.item_size, number);
	const struct expr *bytes = tree_binary(parser, EXPR_MULTIPLY, items, size);

	return tree_cast(parser, pointer->type,
			 tree_binary(parser, op, tree_cast(parser, number, pointer), bytes));
}

const struct expr *tree_binary(struct parser *parser, enum expr_op op, const struct expr *left,
			       const struct expr *right)
{
	bool is_shift = op == EXPR_SHIFT_LEFT || op == EXPR_SHIFT_RIGHT;
	struct c_type type = is_shift ? promoted(left->type) : common_type(left->type, right->type);
	const struct expr *args[] = { left, right };

	if ((op == EXPR_ADD || op == EXPR_SUBTRACT) && left->type.is_pointer &&
	    !right->type.is_pointer)
		return move_pointer(parser, op, left, right);

	struct expr *expr = tree_node(parser, op, op >= EXPR_LESS ? INT_TYPE : type, args, 2);

	expr->operand_type = type;
	if (op < EXPR_EQUAL && (left->is_data || right->is_data))
		expr->flaws |= FLAW_OTHER;
	return folded(expr);
}

const struct expr *tree_choice(struct parser *parser, const struct expr *condition,
			       const struct expr *yes, const struct expr *no)
{
	const struct expr *args[] = { condition, yes, no };
	bool is_data = yes->is_data || no->is_data;
	struct c_type type =
		is_data ? (yes->is_data ? yes : no)->type : common_type(yes->type, no->type);

	if (condition->op == EXPR_CONSTANT) {
		const struct expr *taken = condition->value ? yes : no;

		return is_data ? taken : tree_cast(parser, type, taken);
	}

	struct expr *expr = tree_node(parser, EXPR_CHOICE, type, args, 3);

	expr->is_data = is_data;
	return expr;
}
