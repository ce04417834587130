#include "trace/text/columns.h"

#include "base/scan.h"

/* Wider than any real set of columns, and it keeps the search on a long line short. */
enum { COLUMNS_MAX_WIDTH = 512, NAME_MAX_LENGTH = 200 };

/* The columns are read from the timestamp leftwards, because a task's name may hold anything. */
static size_t skip_digits_back(const char *line, size_t end)
{
	while (end && is_digit(line[end - 1]))
		end--;
	return end;
}

static uint64_t number_between(const char *line, size_t start, size_t end)
{
	uint64_t value = 0;

	for (; start < end; start++)
		value = value * 10 + (uint64_t)(line[start] - '0');
	return value;
}

/* In nanoseconds, by the place after the point. */
static const uint32_t digit_worth[] = { 0,     100000000, 10000000, 1000000, 100000,
					10000, 1000,	  100,	    10,	     1 };

enum time_form { TIME_NONE, TIME_SECONDS, TIME_COUNT };

/* Reads the timestamp that ends at `*at`, and moves to its start. */
static inline enum time_form read_time(const char *line, size_t *at, uint64_t *time)
{
	size_t end = *at;
	uint64_t scale = 1;

	if (unlikely(end > 3 && line[end - 3] == 'u' && line[end - 2] == 's')) {
		end -= 3; /* the third character marks the delay */
		scale = NS_PER_US;
	}

	size_t start = skip_digits_back(line, end);

	if (start == end || end - start > 19)
		return TIME_NONE;
	*time = number_between(line, start, end) * scale;
	*at = start;
	if (scale > 1 || !start || line[start - 1] != '.' || end - start > 9)
		return TIME_COUNT;
	*at = skip_digits_back(line, start - 1);
	if (*at == start - 1 || start - *at > 11)
		return TIME_NONE;
	*time = *time * digit_worth[end - start] + number_between(line, *at, start - 1) * NS_PER_S;
	return TIME_SECONDS;
}

static bool is_flags(const char *text, size_t length)
{
	if (length < 3 || length > 7 || !text[0] || !strchr(".dDbX", text[0]))
		return false;
	for (size_t i = 1; i < length; i++)
		if (text[i] != '.' && !is_word(text[i]))
			return false;
	return true;
}

static void set_cpu(struct columns *columns, const char *line, size_t start, size_t end)
{
	if (end > start && end - start <= 4 && number_between(line, start, end) < TRACE_MAX_CPUS)
		columns->cpu = (int32_t)number_between(line, start, end);
}

/* Reads what lies between the task and the timestamp, which starts at `end`. */
static void read_cpu_and_flags(const char *line, size_t end, struct columns *columns)
{
	end = skip_blanks_back(line, end);

	size_t start = word_start(line, 0, end), flags = start;

	while (flags < end && is_digit(line[flags]))
		flags++;
	if (is_flags(line + flags, end - flags) &&
	    (flags > start || memchr(line + flags, '.', end - flags) ||
	     (start > 1 && line[start - 2] == ']'))) {
		columns->parts.flags_at = (uint16_t)flags;
		columns->parts.flags_length = (uint16_t)(end - flags);
		set_cpu(columns, line, start, flags);
		end = skip_blanks_back(line, start);
	}
	if (columns->cpu < 0 && end && line[end - 1] == ']') {
		start = skip_digits_back(line, end - 1);
		if (start && line[start - 1] == '[')
			set_cpu(columns, line, start, end - 1);
		if (columns->cpu >= 0)
			end = start - 1;
	}
	columns->task_end = (uint16_t)end;
}

bool columns_read_name(struct span line, size_t colon, struct columns *columns)
{
	struct scan scan = { line.text + colon + 1,
			     line.text + min_u64(line.length, colon + COLUMNS_MAX_WIDTH) };

	scan_blanks(&scan);

	const char *start = scan.at;
	struct span word = scan_word(&scan);

	if (unlikely(word.length && is_digit(*start) && scan_char(&scan, ' '))) {
		scan_blanks(&scan); /* that was perf's sample period */
		word = scan_word(&scan);
	}
	columns->system.length = 0;

	bool named = word.length && word.length <= NAME_MAX_LENGTH && scan_char(&scan, ':');

	if (named && unlikely(!scan_done(&scan) && is_word(*scan.at))) {
		columns->system = word;
		word = scan_word(&scan);
		named = word.length <= NAME_MAX_LENGTH && scan_char(&scan, ':');
	}
	if (named) {
		scan_blanks(&scan);
		start = scan.at;
	} else {
		word.length = columns->system.length = 0;
	}
	columns->name = word;
	columns->parts.payload_at = (uint16_t)(start - line.text);
	return named;
}

bool columns_read_new_seconds(struct column_cache *cache, const char *line, uint64_t *time)
{
	size_t at = cache->colon_at;

	if (read_time(line, &at, time) != TIME_SECONDS || !at || line[at - 1] != ' ')
		return false;

	size_t after_point = skip_digits_back(line, cache->colon_at);

	cache->fraction_digits = 0;
	if (after_point >= SECONDS_WIDTH) {
		cache->fraction_digits = (uint16_t)(cache->colon_at - after_point);
		cache->fraction_worth = digit_worth[cache->fraction_digits];
		cache->seconds_at = (uint16_t)(after_point - SECONDS_WIDTH);
		cache->seconds = *time - *time % NS_PER_S;
		cache->seconds_bits = (uint16_t)(UINT32_MAX << (at - 1 - cache->seconds_at));
		memcpy(cache->seconds_text, line + cache->seconds_at, SECONDS_WIDTH);
	}
	return true;
}

bool columns_parse_at(struct span line, size_t colon, struct columns *columns)
{
	size_t at = colon;

	*columns = (struct columns){ .cpu = -1 };

	enum time_form form = read_time(line.text, &at, &columns->time);

	if (form == TIME_NONE || (at && !is_blank(line.text[at - 1])))
		return false;
	columns->time_is_count = form == TIME_COUNT && is_digit(line.text[colon - 1]);
	read_cpu_and_flags(line.text, at, columns);

	/* With no CPU beside it, only its precision tells a time from "Linux 5.11: ". */
	bool is_precise = form == TIME_SECONDS && colon - skip_digits_back(line.text, colon) >= 3;

	return (columns_read_name(line, colon, columns) && is_precise) || columns->cpu >= 0;
}

bool columns_parse(struct column_cache *cache, struct span line, struct columns *columns)
{
	bool found = false;

	if (columns_parse_as_before(cache, line, columns) &&
	    columns_read_name(line, cache->colon_at, columns))
		return true;
	for (size_t colon = 1; colon + 1 < min_u64(line.length, COLUMNS_MAX_WIDTH); colon++) {
		struct columns tried;

		if (line.text[colon] != ':' || !is_blank(line.text[colon + 1]) ||
		    !columns_parse_at(line, colon, &tried))
			continue;
		/* One with no CPU may be part of the task's name, so look further. */
		if (!found || tried.cpu >= 0)
			*columns = tried;
		found = true;
		if (tried.cpu < 0)
			continue;
		if (line.text[tried.task_end] == '[')
			*cache = (struct column_cache){ .cpu_at = tried.task_end,
							.colon_at = (uint16_t)colon,
							.flags_at = tried.parts.flags_at,
							.flags_length = tried.parts.flags_length };
		break;
	}
	return found;
}

static size_t skip_tgid_back(const char *line, size_t end)
{
	size_t at = end;

	if (!at || line[--at] != ')')
		return end;
	while (at && (is_digit(line[at - 1]) || line[at - 1] == '-' || line[at - 1] == ' '))
		at--;
	return at && line[at - 1] == '(' ? skip_blanks_back(line, at - 1) : end;
}

struct task_place columns_find_task(struct span front)
{
	const char *text = front.text;
	size_t end = skip_tgid_back(text, skip_blanks_back(text, front.length));
	size_t digits = skip_digits_back(text, end), start = 0;
	int32_t pid = -1;

	if (digits < end && end - digits <= 9) {
		pid = (int32_t)number_between(text, digits, end);
		if (digits && text[digits - 1] == '/') /* perf's pid/tid */
			digits = skip_digits_back(text, digits - 1);
		end = digits && text[digits - 1] == '-' ? digits - 1
							: skip_blanks_back(text, digits);
	}
	/* trace-cmd starts the line with the instance, and pads the task to 16 after it. */
	size_t instance_end = end > 17 ? skip_blanks_back(text, end - 16) : 0;

	if (instance_end && text[instance_end - 1] == ':' && text[instance_end] == ' ')
		start = instance_end;
	while (start < end && is_blank(text[start]))
		start++;
	return (struct task_place){ pid, (uint16_t)start, (uint16_t)(end - start) };
}

int32_t columns_task(struct span line, struct columns *columns)
{
	struct task_place task = columns_find_task((struct span){ line.text, columns->task_end });

	columns->parts.task_at = task.at;
	columns->parts.task_length = task.length;
	return task.pid;
}

bool columns_parse_front(struct span text, struct columns *columns)
{
	*columns = (struct columns){ .cpu = -1 };
	if (text.length > COLUMNS_MAX_WIDTH)
		return false;
	read_cpu_and_flags(text.text, text.length, columns);

	bool has_pid = columns_task(text, columns) >= 0;
	size_t task_end = (size_t)columns->parts.task_at + columns->parts.task_length;

	if (columns->cpu < 0)
		return has_pid && task_end && text.text[task_end] == '-' &&
		       !is_blank(text.text[task_end - 1]);
	/* A CPU alone has three digits, unlike a footnote or the pid in a log. */
	if (!has_pid)
		return !task_end && text.length - columns->task_end >= strlen("[000]");
	return task_end && (text.text[task_end] == '-' || text.text[columns->task_end] == '[');
}
