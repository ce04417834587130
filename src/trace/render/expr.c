#include "trace/render/expr.h"

#include "trace/names.h"
#include "trace/render/printf.h"

static uint64_t divide(const struct expr *expr, uint64_t a, uint64_t b)
{
	bool quotient = expr->op == EXPR_DIVIDE;

	if (!b)
		return 0;
	if (!expr->operand_type.is_signed)
		return quotient ? a / b : a % b;
	if (b == UINT64_MAX) /* the least number over -1 would trap */
		return quotient ? -a : 0;
	return (uint64_t)(quotient ? (int64_t)a / (int64_t)b : (int64_t)a % (int64_t)b);
}

static uint64_t operate(const struct expr *expr, uint64_t left, uint64_t right)
{
	struct c_type type = expr->operand_type;
	uint64_t a = fit_number(left, type.size, type.is_signed);
	uint64_t b = fit_number(right, type.size, type.is_signed);
	uint64_t bias = type.is_signed ? UINT64_C(1) << 63 : 0;
	unsigned shift = (unsigned)right & (type.size * 8U - 1) & 63;

	switch (expr->op) {
	case EXPR_MULTIPLY:
		return a * b;
	case EXPR_DIVIDE:
	case EXPR_REMAINDER:
		return divide(expr, a, b);
	case EXPR_ADD:
		return a + b;
	case EXPR_SUBTRACT:
		return a - b;
	case EXPR_AND:
		return a & b;
	case EXPR_XOR:
		return a ^ b;
	case EXPR_OR:
		return a | b;
	case EXPR_SHIFT_LEFT:
		return a << shift;
	case EXPR_SHIFT_RIGHT:
		return type.is_signed ? (uint64_t)((int64_t)a >> shift) : a >> shift;
	case EXPR_LESS:
		return a + bias < b + bias;
	case EXPR_GREATER:
		return a + bias > b + bias;
	case EXPR_AT_MOST:
		return a + bias <= b + bias;
	case EXPR_AT_LEAST:
		return a + bias >= b + bias;
	case EXPR_EQUAL:
		return a == b;
	case EXPR_UNEQUAL:
		return a != b;
	case EXPR_BOTH:
		return a && b;
	default:
		return a || b;
	}
}

static uint64_t item_at(const struct expr *expr, const struct event *event)
{
	struct span bytes = expr_bytes(expr->args[0], event);
	uint64_t index = expr_number(expr->args[1], event);
	size_t size = expr->type.size;

	if (index >= bytes.length / size)
		return 0;
	return load_number(bytes.text + index * size, size, event->type->trace->swapped);
}

static const struct expr *chosen(const struct expr *choice, const struct event *event)
{
	return choice->args[expr_number(choice->args[0], event) ? 1 : 2];
}

static uint64_t unfitted(const struct expr *expr, const struct event *event)
{
	switch (expr->op) {
	case EXPR_FIELD:
		return field_number(expr->field, event);
	case EXPR_LENGTH:
		return field_bytes(expr->field, event).length;
	case EXPR_INDEX:
		return item_at(expr, event);
	case EXPR_CAST:
		return expr_number(expr->args[0], event);
	case EXPR_SWAP:
		return __builtin_bswap64(expr_number(expr->args[0], event)) >>
		       (64 - expr->type.size * 8);
	case EXPR_CHOICE:
		return expr_number(chosen(expr, event), event);
	default:
		break;
	}
	if (expr->op < EXPR_MULTIPLY || expr->op > EXPR_EITHER)
		return expr->is_data; /* all that is known of its address: it is not NULL */
	return operate(expr, expr_number(expr->args[0], event), expr_number(expr->args[1], event));
}

uint64_t expr_compute(const struct expr *expr, const struct event *event)
{
	if (expr->op == EXPR_CONSTANT)
		return expr->value;
	return fit_number(unfitted(expr, event), expr->type.size, expr->type.is_signed);
}

static struct span advanced(const struct expr *expr, const struct event *event)
{
	struct span bytes = expr_bytes(expr->args[0], event);
	uint64_t skip = min_u64(expr_number(expr->args[1], event) * expr->value, bytes.length);

	return skip ? (struct span){ bytes.text + skip, bytes.length - skip } : bytes;
}

struct span expr_bytes(const struct expr *expr, const struct event *event)
{
	switch (expr->op) {
	case EXPR_LITERAL:
		return expr->text;
	case EXPR_FIELD_BYTES:
		return field_bytes(expr->field, event);
	case EXPR_ADVANCE:
		return advanced(expr, event);
	case EXPR_CHOICE:
		return expr_bytes(chosen(expr, event), event);
	default:
		break;
	}

	const char *constant =
		expr->is_data ? NULL
			      : trace_find_string(event->type->trace, expr_number(expr, event));

	return span_of(constant ? constant : "");
}

void expr_text(struct buf *out, const struct expr *expr, const struct event *event)
{
	while (expr->op == EXPR_CHOICE)
		expr = chosen(expr, event);
	if (expr->op >= EXPR_SYMBOLIC) {
		helper_text(out, expr, event);
	} else if (expr->is_data) {
		struct span bytes = expr_bytes(expr, event);

		if (bytes.length)
			buf_add(out, bytes.text, strnlen(bytes.text, bytes.length));
	} else {
		add_kernel_string(out, event->type->trace, expr_number(expr, event));
	}
}
