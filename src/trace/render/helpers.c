/* The text that __print_symbolic() and its relatives make. */
#include "trace/render/expr.h"
#include "trace/render/printf.h"

static void add_symbolic(struct buf *out, const struct expr *expr, uint64_t value)
{
	const struct named_value *entry = expr->table.items;

	for (size_t left = expr->table.count; left; left--, entry++) {
		if (entry->value != value)
			continue;
		if (!entry->name.length)
			break;
		buf_add(out, entry->name.text, entry->name.length);
		return;
	}
	add_0x(out, value);
}

static void add_flags(struct buf *out, const struct expr *expr, uint64_t flags)
{
	struct span separator = { "", 0 };

	for (size_t i = 0; i < expr->table.count && flags; i++) {
		const struct named_value *entry = &expr->table.items[i];

		if (~flags & entry->value)
			continue;
		flags &= ~entry->value;
		buf_add(out, separator.text, separator.length);
		buf_add(out, entry->name.text, entry->name.length);
		separator = expr->text;
	}
	if (flags) {
		buf_add(out, separator.text, separator.length);
		add_0x(out, flags);
	}
}

/* The first `count` items at a pointer, as far as the record holds them. */
static struct span first_items(const struct expr *pointer, const struct expr *count, size_t size,
			       const struct event *event)
{
	struct span bytes = expr_bytes(pointer, event);
	int32_t wanted = (int32_t)expr_number(count, event);

	bytes.length = wanted > 0 ? min_u64(bytes.length / size, (uint64_t)wanted) * size : 0;
	return bytes;
}

static size_t item_size(uint64_t size)
{
	return size == 2 || size == 4 || size == 8 ? (size_t)size : 1;
}

static void add_dump_row(struct buf *out, struct span row, size_t group, bool swapped)
{
	if (row.length % group)
		group = 1;
	for (size_t at = 0; at < row.length; at += group) {
		if (at)
			buf_addc(out, ' ');
		add_hex(out, load_number(row.text + at, group, swapped), (unsigned)group * 2);
	}
}

static void add_dump_characters(struct buf *out, struct span row)
{
	for (size_t i = 0; i < row.length; i++)
		buf_addc(out, (char)(row.text[i] >= ' ' && row.text[i] <= '~' ? row.text[i] : '.'));
}

/* The arguments: prefix, kind of prefix, row size, group size, data, length, with characters. */
static void add_hex_dump(struct buf *out, const struct expr *const *args, const struct event *event)
{
	struct span prefix = expr_bytes(args[0], event);
	struct span data = first_items(args[4], args[5], 1, event);
	size_t row_size = expr_number(args[2], event) == 32 ? 32 : 16;
	size_t group = item_size(expr_number(args[3], event));
	bool with_offsets = expr_number(args[1], event), with_text = expr_number(args[6], event);

	buf_addc(out, '\n');
	for (size_t at = 0; at < data.length; at += row_size) {
		struct span row = { data.text + at, min_u64(row_size, data.length - at) };

		if (prefix.length)
			buf_add(out, prefix.text, strnlen(prefix.text, min_u64(prefix.length, 80)));
		if (with_offsets) {
			add_hex(out, at, 8);
			buf_adds(out, ": ");
		}

		size_t groups = row_size / (row.length % group ? 1 : group);
		size_t text_column = out->length + row_size * 2 + groups + 1;

		add_dump_row(out, row, group, event->type->trace->swapped);
		if (with_text) {
			buf_fill(out, ' ', text_column - out->length);
			add_dump_characters(out, row);
		}
		buf_addc(out, '\n');
	}
}

void helper_text(struct buf *out, const struct expr *expr, const struct event *event)
{
	const struct expr *const *args = expr->args;
	const struct trace *trace = event->type->trace;
	struct span bytes;
	size_t size;

	switch (expr->op) {
	case EXPR_SYMBOLIC:
		add_symbolic(out, expr, expr_number(args[0], event) & expr->value);
		break;
	case EXPR_FLAGS:
		add_flags(out, expr, expr_number(args[0], event) & expr->value);
		break;
	case EXPR_HEX:
	case EXPR_HEX_STRING:
		add_hex_bytes(out, first_items(args[0], args[1], 1, event),
			      expr->op == EXPR_HEX ? " " : "");
		break;
	case EXPR_HEX_DUMP:
		add_hex_dump(out, args, event);
		break;
	case EXPR_ARRAY:
		size = item_size(expr_number(args[2], event));
		add_array(out, first_items(args[0], args[1], size, event), size, trace->swapped);
		break;
	default:
		bytes = expr_bytes(args[0], event);
		add_bitmap(out, trace, bytes, bytes.length * 8);
		break;
	}
}
