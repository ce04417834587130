/* The kinds of %p that show the pointer itself, or its name. */
#include "trace/format.h"
#include "trace/names.h"
#include "trace/render/printf.h"

enum { MAX_ERRNO = 4095 };

void add_kernel_string(struct buf *out, struct trace *trace, uint64_t address)
{
	const char *text = address ? trace_find_string(trace, address) : "(null)";

	if (text)
		buf_add(out, text, strnlen(text, MAX_PAYLOAD));
	else
		add_0x(out, address);
}

void add_symbol(struct buf *out, struct trace *trace, uint64_t address, enum symbol_style style)
{
	struct symbol symbol;

	if (!address || !trace_find_symbol(trace, address, &symbol)) {
		if (address || style != SYMBOL_NAME)
			buf_adds(out, "0x");
		add_hex(out, address, address && style == SYMBOL_NAME ? 8 : 1);
		return;
	}
	buf_add(out, symbol.name.text, symbol.name.length);
	if (style == SYMBOL_OFFSET) {
		buf_addc(out, '+');
		add_0x(out, address - symbol.address);
		buf_addc(out, '/');
		add_0x(out, symbol.size);
	}
	if (style != SYMBOL_NAME && symbol.module.length) {
		buf_adds(out, " [");
		buf_add(out, symbol.module.text, symbol.module.length);
		buf_addc(out, ']');
	}
}

static void add_error(struct buf *out, uint64_t number)
{
	const char *name = NULL;

#if defined(__GLIBC__) && __GLIBC__ * 100 + __GLIBC_MINOR__ >= 232
	name = strerrorname_np((int)number);
#endif
	buf_addc(out, '-');
	if (name)
		buf_adds(out, name);
	else
		buf_add_decimal(out, number);
}

static void add_raw_pointer(struct buf *out, struct trace *trace, struct conversion hex,
			    uint64_t address)
{
	hex.letter = 'x';
	if (hex.width == NOT_GIVEN) {
		hex.width = hex.size * 2;
		hex.zeros = true;
	}
	convert_number(out, trace, &hex, address);
}

void convert_address(struct buf *out, struct trace *trace, const struct conversion *conversion,
		     uint64_t address)
{
	char kind = conversion->extension[0];
	uint64_t error = -sign_extend(address, conversion->size);
	size_t start = out->length;

	if (kind == 'S' || kind == 'F' || kind == 'B') {
		add_symbol(out, trace, address, SYMBOL_OFFSET);
	} else if (kind == 's' || kind == 'f') {
		/* %psn, the name alone, is ours: see builtin.c. */
		add_symbol(out, trace, address,
			   conversion->extension[1] == 'n' ? SYMBOL_NAME : SYMBOL_MODULE);
	} else if (kind == 'e' && error && error <= MAX_ERRNO) {
		add_error(out, error);
	} else {
		add_raw_pointer(out, trace, *conversion, address);
		return;
	}
	convert_tail(out, start, conversion);
}
