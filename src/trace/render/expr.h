/* An argument of a print format as a typed tree, and its value for one event. */
#pragma once

#include "trace/format.h"

enum expr_op {
	EXPR_UNKNOWN,
	EXPR_CONSTANT,
	EXPR_FIELD,
	EXPR_LENGTH, /* of a field, in bytes */
	EXPR_INDEX,
	EXPR_CAST,
	EXPR_SWAP,
	EXPR_CHOICE,

	/* Operators on two numbers. */
	EXPR_MULTIPLY,
	EXPR_DIVIDE,
	EXPR_REMAINDER,
	EXPR_ADD,
	EXPR_SUBTRACT,
	EXPR_AND,
	EXPR_XOR,
	EXPR_OR,
	EXPR_SHIFT_LEFT,
	EXPR_SHIFT_RIGHT,
	/* Those from here on give 0 or 1. */
	EXPR_LESS,
	EXPR_GREATER,
	EXPR_AT_MOST,
	EXPR_AT_LEAST,
	EXPR_EQUAL,
	EXPR_UNEQUAL,
	EXPR_BOTH,
	EXPR_EITHER,

	/* Pointers to bytes that we have. */
	EXPR_LITERAL,
	EXPR_FIELD_BYTES,
	EXPR_ADVANCE,

	/* The kernel's helpers, which make text. */
	EXPR_SYMBOLIC,
	EXPR_FLAGS,
	EXPR_HEX,
	EXPR_HEX_STRING,
	EXPR_HEX_DUMP,
	EXPR_ARRAY,
	EXPR_BITMASK,
};

/* Why a value cannot be worked out. A tree has the flaws of all its parts. */
enum {
	FLAW_NAME = 1,	/* an enum or variable that only the kernel knows */
	FLAW_OTHER = 2, /* a kernel function, a struct's layout, bad syntax */
};

struct c_type {
	uint8_t size; /* 0 for a type that we do not know */
	bool is_signed;
	bool is_bool;
	bool is_pointer;
	uint8_t item_size; /* what a pointer points to; 0 if unknown */
	bool item_signed;
};

struct named_value {
	uint64_t value;
	struct span name;
};

enum { EXPR_MAX_ARGS = 7 };

struct expr {
	enum expr_op op;
	struct c_type type;
	struct c_type operand_type; /* what an operator converts both sides to */
	bool is_data;		    /* bytes or text, not a number */
	uint8_t flaws;
	uint32_t height;
	uint32_t weight; /* the most steps that evaluating it takes */
	uint64_t value;
	const struct field *field;
	struct span text;
	const struct expr *args[EXPR_MAX_ARGS];
	VECTOR(struct named_value) table;
};

/* Numbers are held in 64 bits, extended as their type demands. */
static inline uint64_t fit_number(uint64_t value, unsigned size, bool is_signed)
{
	unsigned spare = (64 - size * 8) & 63;

	return is_signed ? (uint64_t)((int64_t)(value << spare) >> spare) : value << spare >> spare;
}

/* `event` may be NULL if the operands are constants. */
uint64_t expr_compute(const struct expr *expr, const struct event *event);

static inline uint64_t expr_number(const struct expr *expr, const struct event *event)
{
	return expr->op == EXPR_FIELD ? field_number(expr->field, event)
				      : expr_compute(expr, event);
}

/* What a pointer points to. Empty if that is not in the trace. */
struct span expr_bytes(const struct expr *expr, const struct event *event);

/* Appends what %s would. */
void expr_text(struct buf *out, const struct expr *expr, const struct event *event);

/* The same for one of the kernel's helpers. */
void helper_text(struct buf *out, const struct expr *expr, const struct event *event);
