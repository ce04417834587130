#include "trace/joined.h"

#include <inttypes.h>

#define BYTES(text)                    \
	{                              \
		text, sizeof(text) - 1 \
	}
#define CURE "give each recording as a file of its own"

/* Long enough to be looked for anywhere. The tracing data in a perf.data has another version. */
static const struct span binary_magics[] = {
	BYTES("\027\010Dtracing6\0"), BYTES("\027\010Dtracing7\0"),    BYTES("PERFILE2\150\0\0\0"),
	BYTES("PERFILE2\020\0\0\0"),  BYTES("2ELIFREP\0\0\0\0\0\0\0"),
};

/* gzip, zstd and xz. Binary data is full of these, and text has none. */
static const struct span packed_magics[] = {
	BYTES("\x1f\x8b\x08"),
	BYTES("\x28\xb5\x2f\xfd"),
	BYTES("\xfd\x37zXZ\0"),
};

int joined_at_byte(const char *name, uint64_t offset, struct error *error)
{
	return error_set(
		error, "%s: byte %" PRIu64 ": another file starts here, as if joined by cat; " CURE,
		name, offset);
}

int joined_at_line(const char *name, uint64_t number, const char *sign, struct error *error)
{
	return error_set(error,
			 "%s: line %" PRIu64
			 ": another recording starts here (%s), as if joined by "
			 "cat; " CURE,
			 name, number, sign);
}

/* The place of the earliest, or the length. */
static size_t find_any(struct span bytes, const struct span *magics, size_t count)
{
	size_t earliest = bytes.length;

	for (size_t i = 0; i < count; i++) {
		const char *found =
			memmem(bytes.text, bytes.length, magics[i].text, magics[i].length);

		if (found)
			earliest = min_u64(earliest, (size_t)(found - bytes.text));
	}
	return earliest;
}

size_t joined_find_binary(struct span bytes)
{
	return find_any(bytes, binary_magics, ARRAY_SIZE(binary_magics));
}

static bool starts_utf16(struct span line)
{
	return line.length >= 4 && ((!memcmp(line.text, "\xff\xfe", 2) && !line.text[3]) ||
				    (!memcmp(line.text, "\xfe\xff", 2) && !line.text[2]));
}

int joined_check_line(struct span line, const char *name, uint64_t number, struct error *error)
{
	if (memchr(line.text, '\0', line.length) &&
	    find_any(line, binary_magics, ARRAY_SIZE(binary_magics)) < line.length)
		return joined_at_line(name, number, "a binary one", error);
	if (find_any(line, packed_magics, ARRAY_SIZE(packed_magics)) < line.length)
		return joined_at_line(name, number, "a compressed one", error);
	return starts_utf16(line) ? joined_at_line(name, number, "one in UTF-16", error) : 0;
}
