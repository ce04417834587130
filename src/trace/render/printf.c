#include "trace/render/printf.h"

#include "trace/render/expr.h"

char *put_long_decimal(char *to, uint64_t value)
{
	return put_digits(put_decimal(to, value / 100000000), (uint32_t)(value % 100000000), 8);
}

static const char *parse_amount(const char *text, int *amount)
{
	if (*text == '*') {
		*amount = FROM_ARGUMENT;
		return text + 1;
	}
	*amount = is_digit(*text) ? 0 : NOT_GIVEN;
	for (; is_digit(*text); text++)
		*amount = (int)min_u64((uint64_t)(*amount * 10 + *text - '0'), MAX_WIDTH);
	return text;
}

static const char *parse_size(const char *text, unsigned long_size, uint8_t *size)
{
	bool twice = (*text == 'h' || *text == 'l') && text[1] == *text;

	*size = 4;
	if (*text == 'h')
		*size = twice ? 1 : 2;
	else if (twice || *text == 'L')
		*size = 8;
	else if (*text && strchr("lzZt", *text))
		*size = (uint8_t)long_size;
	else
		return text;
	return text + 1 + twice;
}

const char *conversion_parse(const char *text, unsigned long_size, struct conversion *conversion)
{
	*conversion = (struct conversion){ .precision = NOT_GIVEN };
	for (; *text && strchr("-+ #0", *text); text++) {
		conversion->left |= *text == '-';
		conversion->zeros |= *text == '0';
		conversion->alternate |= *text == '#';
		if (*text == '+' || (*text == ' ' && !conversion->plus))
			conversion->plus = *text;
	}
	text = parse_amount(text, &conversion->width);
	if (*text == '.')
		text = parse_amount(text + 1, &conversion->precision);
	text = parse_size(text, long_size, &conversion->size);
	if (!*text || !strchr("diuoxXcsp%", *text))
		return NULL;
	conversion->letter = *text++;
	if (conversion->letter != 'p')
		return text;
	conversion->size = (uint8_t)long_size;
	for (size_t i = 0; is_word(*text) && *text != '_'; text++) {
		if (i < sizeof(conversion->extension) - 1)
			conversion->extension[i++] = *text;
	}
	return text;
}

void conversion_set_width(struct conversion *conversion, uint64_t argument)
{
	int64_t width = (int32_t)argument;

	conversion->left |= width < 0;
	conversion->width = (int)min_u64((uint64_t)(width < 0 ? -width : width), MAX_WIDTH);
}

void conversion_set_precision(struct conversion *conversion, uint64_t argument)
{
	conversion->precision =
		(int32_t)argument < 0 ? 0 : (int)min_u64((uint32_t)argument, INT16_MAX);
}

static size_t shortfall(int wanted, size_t length)
{
	return wanted > 0 && (size_t)wanted > length ? (size_t)wanted - length : 0;
}

void convert_tail(struct buf *out, size_t start, const struct conversion *conversion)
{
	if (conversion->precision >= 0)
		out->length = min_u64(out->length, start + (size_t)conversion->precision);

	size_t length = out->length - start;
	size_t padding = shortfall(conversion->width, length);

	buf_fill(out, ' ', padding);
	if (padding && !conversion->left) {
		memmove(out->data + start + padding, out->data + start, length);
		memset(out->data + start, ' ', padding);
	}
}

static size_t write_digits(char *to, char letter, uint64_t value)
{
	size_t count;

	if (letter == 'o') {
		count = (66 - (size_t)__builtin_clzll(value | 1)) / 3;
		for (size_t i = count; i--; value >>= 3)
			to[i] = (char)('0' + (value & 7));
		return count;
	}
	if (letter != 'x' && letter != 'X')
		return (size_t)(put_decimal(to, value) - to);
	count = (size_t)(put_hex(to, value, 1) - to);
	for (size_t i = 0; letter == 'X' && i < count; i++)
		to[i] = (char)(to[i] >= 'a' ? to[i] - 'a' + 'A' : to[i]);
	return count;
}

static const char *prefix_of(const struct conversion *conversion, uint64_t value)
{
	if (conversion_is_signed(conversion)) {
		if ((int64_t)value < 0)
			return "-";
		return conversion->plus == '+' ? "+" : conversion->plus ? " " : "";
	}
	if (!conversion->alternate || conversion->letter == 'u')
		return "";
	if (conversion->letter == 'o')
		return value ? "0" : "";
	return conversion->letter == 'x' ? "0x" : "0X"; /* even for zero */
}

static void convert_integer(struct buf *out, const struct conversion *conversion, uint64_t value)
{
	char digits[DIGITS_ROOM];
	const char *prefix = prefix_of(conversion, value);
	size_t count = write_digits(digits, conversion->letter, *prefix == '-' ? -value : value);
	size_t zeros = shortfall(conversion->precision, count);
	size_t padding = shortfall(conversion->width, strlen(prefix) + zeros + count);

	if (conversion->zeros && !conversion->left) {
		zeros += padding;
		padding = 0;
	}
	if (padding && !conversion->left)
		buf_fill(out, ' ', padding);
	buf_adds(out, prefix);
	buf_fill(out, '0', zeros);
	buf_add(out, digits, count);
	if (conversion->left)
		buf_fill(out, ' ', padding);
}

void convert_number(struct buf *out, struct trace *trace, const struct conversion *conversion,
		    uint64_t value)
{
	value = fit_number(value, conversion->size, conversion_is_signed(conversion));
	if (conversion->letter == 'p') {
		convert_address(out, trace, conversion, value);
	} else if (conversion->letter == 'c') {
		struct conversion whole = *conversion;

		whole.precision = NOT_GIVEN;
		buf_addc(out, (char)value);
		convert_tail(out, out->length - 1, &whole);
	} else {
		convert_integer(out, conversion, value);
	}
}
