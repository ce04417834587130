/* From tokens to trees. Nothing here fails: what is not understood becomes a flawed tree. */
#pragma once

#include "trace/render/expr.h"
#include "trace/render/token.h"

/* Owns the trees of one format. */
struct expr_pool {
	VECTOR(struct expr *) exprs;
	VECTOR(char *) texts;
};

enum { MAX_LOCALS = 32 };

struct parser {
	const struct event_type *type;
	struct expr_pool *pool;
	unsigned long_size;
	const struct token *at;
	unsigned depth;
	bool lost; /* a syntax error: `at` means nothing any more */
	struct {
		struct span name;
		const struct expr *value;
	} locals[MAX_LOCALS]; /* of statement expressions */
	unsigned local_count;
};

#define INT_TYPE ((struct c_type){ .size = 4, .is_signed = true })
#define UNSIGNED_TYPE(bytes) ((struct c_type){ .size = (uint8_t)(bytes) })

/* parse.c */
const struct expr *parse_expression(struct parser *parser);
void parse_expect(struct parser *parser, const char *text);
const struct field *field_named(const struct event_type *type, const struct token *name);

/* parse_call.c: `at` is just past the opening bracket. */
const struct expr *parse_call(struct parser *parser, struct span name);

/* parse_type.c: false, with nothing consumed, unless a type's name starts here. */
bool parse_type(struct parser *parser, struct c_type *type);

/* tree.c: these work out types and flaws, and fold constants. */
void expr_pool_free(struct expr_pool *pool);
struct expr *tree_node(struct parser *parser, enum expr_op op, struct c_type type,
		       const struct expr *const *args, size_t count);
const struct expr *tree_unknown(struct parser *parser, uint8_t flaws);
const struct expr *tree_constant(struct parser *parser, uint64_t value, struct c_type type);
const struct expr *tree_literal(struct parser *parser, struct span text);
const struct expr *tree_field(struct parser *parser, const struct field *field);
const struct expr *tree_field_bytes(struct parser *parser, const struct field *field);
const struct expr *tree_cast(struct parser *parser, struct c_type type, const struct expr *value);
const struct expr *tree_swap(struct parser *parser, unsigned size, const struct expr *value);
const struct expr *tree_index(struct parser *parser, const struct expr *array,
			      const struct expr *index);
const struct expr *tree_binary(struct parser *parser, enum expr_op op, const struct expr *left,
			       const struct expr *right);
const struct expr *tree_choice(struct parser *parser, const struct expr *condition,
			       const struct expr *yes, const struct expr *no);

static inline bool is_number_size(size_t size)
{
	return size == 1 || size == 2 || size == 4 || size == 8;
}

static inline bool field_is_scalar(const struct field *field)
{
	return (field->kind == FIELD_NUMBER || field->kind == FIELD_POINTER) &&
	       field->place == FIELD_INLINE && is_number_size(field->size);
}

static inline size_t field_item_size(const struct field *field)
{
	return field->kind == FIELD_ARRAY && is_number_size(field->element_size)
		       ? field->element_size
		       : 1;
}
