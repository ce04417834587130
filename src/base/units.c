#include "base/units.h"

#include <errno.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <strings.h>
#include <time.h>

#include "base/scan.h"

struct unit {
	const char *name;
	uint64_t scale;
};

struct shown show_as(const char *format, ...)
{
	struct shown shown;
	va_list args;

	va_start(args, format);
	vsnprintf(shown.text, sizeof(shown.text), format, args);
	va_end(args);
	return shown;
}

struct shown show_count(uint64_t count)
{
	struct shown digits = show_as("%" PRIu64, count), grouped = { "" };
	size_t length = strlen(digits.text), used = 0;

	for (size_t i = 0; i < length; i++) {
		if (i && (length - i) % 3 == 0)
			grouped.text[used++] = ',';
		grouped.text[used++] = digits.text[i];
	}
	return grouped;
}

struct shown show_bytes(uint64_t bytes)
{
	static const char *const names[] = { "KiB", "MiB", "GiB", "TiB", "PiB", "EiB" };
	double value = (double)bytes / 1024;
	size_t unit = 0;

	if (bytes < 1024)
		return show_as("%" PRIu64 " B", bytes);
	for (; value >= 1024; unit++)
		value /= 1024;
	return show_as("%.1f %s", value, names[unit]);
}

struct shown show_duration(uint64_t ns)
{
	static const char *const names[] = { "us", "ms", "s" };
	double value = (double)ns / 1000;
	size_t unit = 0;

	if (ns < 1000)
		return show_as("%" PRIu64 " ns", ns);
	for (; value >= 999.5 && unit + 1 < ARRAY_SIZE(names); unit++)
		value /= 1000;
	return value < 999.5 ? show_as("%.3g %s", value, names[unit]) : show_as("%.0f s", value);
}

struct shown show_time(uint64_t ns)
{
	uint64_t us = ns / 1000 + (ns % 1000 >= 500);

	return show_as("%" PRIu64 ".%06" PRIu64, us / 1000000, us % 1000000);
}

struct shown show_date(uint64_t ns)
{
	time_t seconds = (time_t)(ns / NS_PER_S);
	struct tm parts = { 0 };
	struct shown day = { "" };

	gmtime_r(&seconds, &parts);
	strftime(day.text, sizeof(day.text), "%F %T", &parts);
	return show_as("%s.%03u UTC", day.text, (unsigned)(ns % NS_PER_S / NS_PER_MS));
}

struct shown show_errno(int code)
{
	/* clang-format off */
#define NAMED(name) { name, #name }
	/* clang-format on */
	static const struct {
		int code;
		const char *name;
	} names[] = {
		NAMED(EPERM),	      NAMED(ENOENT),	   NAMED(EIO),
		NAMED(EBADF),	      NAMED(EAGAIN),	   NAMED(ENOMEM),
		NAMED(EACCES),	      NAMED(EFAULT),	   NAMED(EBUSY),
		NAMED(ENODEV),	      NAMED(EINVAL),	   NAMED(ENOSPC),
		NAMED(EPIPE),	      NAMED(ENOSYS),	   NAMED(EPROTO),
		NAMED(EOPNOTSUPP),    NAMED(EADDRINUSE),   NAMED(ENETUNREACH),
		NAMED(ECONNABORTED),  NAMED(ECONNRESET),   NAMED(ENOBUFS),
		NAMED(ENOTCONN),      NAMED(ETIMEDOUT),	   NAMED(ECONNREFUSED),
		NAMED(EHOSTUNREACH),  NAMED(ENODATA),	   NAMED(EMFILE),
		NAMED(EADDRNOTAVAIL), NAMED(EAFNOSUPPORT), NAMED(EPROTONOSUPPORT),
		NAMED(EEXIST),	      NAMED(E2BIG),	   NAMED(ERANGE),
		NAMED(ENXIO),	      NAMED(EREMOTEIO),
	};

	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		if (names[i].code == code || -names[i].code == code)
			return show_as("%s (%d)", names[i].name, code);
	return show_as("error %d", code);
}

bool parse_number(const char *text, uint64_t *value)
{
	struct scan scan = scan_of(span_of(text));
	bool hex = scan_text(&scan, "0x") || scan_text(&scan, "0X");

	return (hex ? scan_hex(&scan, value) : scan_decimal(&scan, value)) && scan_done(&scan);
}

/* In whole numbers, because a double cannot hold a timestamp to the nanosecond. */
static bool parse_scaled(const char *text, const struct unit *units, uint64_t *value)
{
	struct scan scan = scan_of(span_of(text));
	uint64_t whole = 0, billionths = 0;

	if (!scan_decimal(&scan, &whole) && !(text[0] == '.' && is_digit(text[1])))
		return false;
	if (scan_char(&scan, '.'))
		for (uint64_t worth = NS_PER_S / 10; is_digit(*scan.at); scan.at++, worth /= 10)
			billionths += (uint64_t)(*scan.at - '0') * worth;
	scan_blanks(&scan);
	for (; units->name; units++) {
		if (strcasecmp(units->name, scan.at) != 0)
			continue;

		uint64_t fraction = billionths * (units->scale / NS_PER_S) +
				    billionths * (units->scale % NS_PER_S) / NS_PER_S;

		return !__builtin_mul_overflow(whole, units->scale, value) &&
		       !__builtin_add_overflow(*value, fraction, value);
	}
	return false;
}

bool parse_duration(const char *text, uint64_t *ns)
{
	static const struct unit units[] = {
		{ "", NS_PER_S },
		{ "ns", 1 },
		{ "us", NS_PER_US },
		{ "ms", NS_PER_MS },
		{ "s", NS_PER_S },
		{ "m", 60 * NS_PER_S },
		{ "min", 60 * NS_PER_S },
		{ "h", 3600 * NS_PER_S },
		{ NULL, 0 },
	};

	return parse_scaled(text, units, ns);
}

bool parse_size(const char *text, uint64_t *bytes)
{
	static const struct unit units[] = {
		{ "", 1 },	    { "B", 1 },	       { "K", 1 << 10 },   { "KB", 1 << 10 },
		{ "KiB", 1 << 10 }, { "M", 1 << 20 },  { "MB", 1 << 20 },  { "MiB", 1 << 20 },
		{ "G", 1 << 30 },   { "GB", 1 << 30 }, { "GiB", 1 << 30 }, { NULL, 0 },
	};

	return parse_scaled(text, units, bytes);
}
