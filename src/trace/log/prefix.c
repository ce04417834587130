#include "trace/log/prefix.h"

#include <time.h>

#include "base/map.h"
#include "base/scan.h"

enum { LONGEST_DATE = 40 };

/* So that its nanoseconds fit. */
#define LATEST_SECOND (INT32_MAX * INT64_C(4))

static void add_tag(struct log_prefix *prefix, struct span text)
{
	prefix->tag = prefix->tag * 31 + hash_bytes(text.text, text.length);
}

static void set_rank(struct log_prefix *prefix, uint64_t rank)
{
	prefix->rank = rank <= INT32_MAX ? (int64_t)rank : -1;
}

/* The digits after a point, in nanoseconds. */
static uint64_t scan_fraction(struct scan *scan)
{
	uint64_t sum = 0;

	for (uint64_t worth = NS_PER_S; !scan_done(scan) && is_digit(*scan->at); scan->at++)
		sum += (worth /= 10) * (uint64_t)(*scan->at - '0');
	return sum;
}

/* "9473.611832", as dmesg and UCX have it. */
static bool scan_seconds(struct scan *scan, uint64_t *time)
{
	struct scan next = *scan;
	uint64_t seconds;

	scan_blanks(&next);
	if (!scan_decimal(&next, &seconds) || seconds > LATEST_SECOND || !scan_char(&next, '.'))
		return false;
	*time = seconds * NS_PER_S + scan_fraction(&next);
	*scan = next;
	return true;
}

/* Zones are left out, and a year that is not given is 1970: only differences matter. */
static bool scan_date(struct scan *scan, uint64_t *time)
{
	static const char *const forms[] = { "%Y-%m-%dT%T",    "%Y-%m-%d %T",	 "%Y/%m/%d %T",
					     "%a %b %d %T %Y", "%a %Y-%m-%d %T", "%b %d %T" };
	char text[LONGEST_DATE + 1] = "";
	const char *end = NULL;
	struct tm date;

	memcpy(text, scan->at, min_u64(scan_rest(scan).length, LONGEST_DATE));

	const char *colon = strchr(text, ':');

	if (!colon || !is_digit(colon[1]) || !is_digit(colon[2]) || colon[3] != ':')
		return false;
	for (size_t i = 0; !end && i < ARRAY_SIZE(forms); i++) {
		date = (struct tm){ .tm_year = 70 };
		end = strptime(text, forms[i], &date);
	}

	time_t seconds = end ? timegm(&date) : -1;

	if (seconds < 0 || seconds > LATEST_SECOND)
		return false;
	scan->at += end - text;
	*time = (uint64_t)seconds * NS_PER_S;
	if (scan_char(scan, '.') || scan_char(scan, ','))
		*time += scan_fraction(scan);
	if (scan_char(scan, 'Z') || scan_char(scan, '+') || scan_char(scan, '-'))
		scan_to_blank(scan);
	return true;
}

static struct span scan_name(struct scan *scan)
{
	const char *start = scan->at;

	while (!scan_done(scan) && (is_word(*scan->at) || *scan->at == '.' || *scan->at == '-'))
		scan->at++;
	return (struct span){ start, (size_t)(scan->at - start) };
}

/* "node7 kernel:" or "node7 python[812]:", which syslog puts after its time. */
static bool scan_syslog_source(struct scan *scan, struct log_prefix *prefix)
{
	struct scan next = *scan;
	struct span host = scan_name(&next);
	uint64_t pid;

	if (!host.length || !scan_char(&next, ' '))
		return false;
	if (!scan_text(&next, "kernel:") && !(scan_name(&next).length && scan_char(&next, '[') &&
					      scan_decimal(&next, &pid) && scan_text(&next, "]:")))
		return false;
	add_tag(prefix, (struct span){ scan->at, (size_t)(next.at - scan->at) });
	prefix->host = host;
	*scan = next;
	return true;
}

/* A time; mpirun's "[1,3]<stderr>:"; torchrun's "[rank3]:" or "[default0]:"; kubectl's pod. */
static bool scan_brackets(struct scan *scan, struct log_prefix *prefix)
{
	struct scan next = *scan;
	uint64_t rank;

	if (!scan_char(&next, '[') || !scan_past(&next, "]"))
		return false;

	struct scan inside = { scan->at + 1, next.at - 1 };
	struct span text = scan_rest(&inside);

	if (scan_text(&next, "<stdout>") || scan_text(&next, "<stderr>")) {
		if (scan_past(&inside, ",") && scan_decimal(&inside, &rank))
			set_rank(prefix, rank);
		add_tag(prefix, text);
	} else if (!scan_seconds(&inside, &prefix->time) && !scan_date(&inside, &prefix->time)) {
		/* UCX's own "[host:pid:thread]" is no launcher's. */
		if (memchr(text.text, ':', text.length))
			return false;
		/* A worker's number on its host is no rank, and nor is that of its torchrun. */
		if (scan_text(&inside, "default"))
			prefix->rank = -1;
		else if (scan_text(&inside, "rank") && scan_decimal(&inside, &rank))
			set_rank(prefix, rank);
		add_tag(prefix, text);
	}
	scan_char(&next, ':');
	*scan = next;
	return true;
}

/* Ray's "(Worker pid=123, ip=192.0.2.1)". */
static bool scan_ray(struct scan *scan, struct log_prefix *prefix)
{
	struct scan next = *scan;

	if (!scan_char(&next, '(') || !scan_past(&next, "pid=") || !scan_past(&next, ")"))
		return false;
	add_tag(prefix, (struct span){ scan->at, (size_t)(next.at - scan->at) });
	*scan = next;
	return true;
}

/* "<4>" from `dmesg -r`, "kern  :warn  : " from `dmesg -x`, or "4,812,5123456,-;" from kmsg. */
static bool scan_level(struct scan *scan, struct log_prefix *prefix)
{
	struct scan raw = *scan, named = *scan, kmsg = *scan;
	uint64_t number = 0;
	unsigned numbers = 0;

	while (scan_decimal(&kmsg, &number) && scan_char(&kmsg, ','))
		numbers++;
	if (scan_char(&raw, '<') && scan_decimal(&raw, &number) && scan_char(&raw, '>')) {
		*scan = raw;
	} else if (scan_text(&named, "kern ") && scan_past(&named, ": ")) {
		*scan = named;
	} else if (numbers == 3 && scan_past(&kmsg, ";")) {
		prefix->time = number * NS_PER_US;
		*scan = kmsg;
	} else {
		return false;
	}
	return true;
}

/* srun's "3: ", or pdsh's "node7: ". Only dmesg's time after it shows that a name is a host's. */
static bool scan_label(struct scan *scan, struct log_prefix *prefix)
{
	struct scan next = *scan;
	struct span label = scan_name(&next);
	struct scan digits = scan_of(label);
	uint64_t number;

	if (!label.length || !scan_text(&next, ": "))
		return false;
	*scan = next;
	add_tag(prefix, label);
	if (scan_decimal(&digits, &number) && scan_done(&digits))
		set_rank(prefix, number);
	else if (scan_char(&next, '[') &&
		 (scan_seconds(&next, &number) || scan_date(&next, &number)))
		prefix->host = label;
	return true;
}

struct log_prefix log_prefix_parse(struct span front)
{
	struct log_prefix prefix = { .rank = -1 };
	struct scan scan = scan_of(front);

	do
		scan_blanks(&scan);
	while (scan_char(&scan, '>') || scan_brackets(&scan, &prefix) ||
	       scan_date(&scan, &prefix.time) || scan_syslog_source(&scan, &prefix) ||
	       scan_level(&scan, &prefix) || scan_ray(&scan, &prefix) ||
	       scan_label(&scan, &prefix));
	/* A time in brackets is known after anything, such as grep's file name. */
	while (!prefix.time && scan_past(&scan, "[")) {
		struct scan inside = scan;
		uint64_t time;

		if ((scan_seconds(&inside, &time) || scan_date(&inside, &time)) &&
		    scan_char(&inside, ']'))
			prefix.time = time;
	}
	return prefix;
}
