#include "trace/names.h"

#include <stdio.h>

#include "base/map.h"
#include "trace/task_column.h"

enum {
	TASK_NAME_MAX = 40,
	COLUMNS_KEPT = 256,
	/* Farther than this from any symbol lies the heap, not the inside of a symbol. */
	SYMBOL_REACH = 1 << 20,
};

struct symbol_entry {
	uint64_t address;
	const char *name; /* its line goes on with the module */
};

struct names {
	bool loaded[TABLE_STRINGS + 1];
	struct map tasks;   /* pid -> name, owned */
	struct map strings; /* address -> a part of string_text */
	struct buf string_text;
	struct buf symbol_text;
	/* Two sorted runs. The kernel's own symbols come sorted, so only the rest need it. */
	VECTOR(struct symbol_entry) symbols;
	size_t first_run;
	struct task_column columns[COLUMNS_KEPT];
};

static struct names *names_of(struct trace *trace)
{
	if (unlikely(!trace->names))
		trace->names = xcalloc(1, sizeof(*trace->names));
	return trace->names;
}

/* Hands over each line of a table as a C string inside `text`, the first time only. */
static void load(struct trace *trace, enum trace_table table, struct buf *text,
		 void (*add)(struct names *names, char *line))
{
	trace->names->loaded[table] = true;
	if (!trace->load_table || !trace->load_table(trace, table, text))
		return;

	char *line = buf_string(text);
	char *end = line + text->length;

	while (line < end) {
		char *stop = memchr(line, '\n', (size_t)(end - line));

		stop = stop ? stop : end;
		*stop = '\0';
		add(trace->names, line);
		line = stop + 1;
	}
}

static void put_task(struct names *names, int32_t pid, struct span name)
{
	char *copy = xstrndup(name.length ? name.text : "", min_u64(name.length, TASK_NAME_MAX));

	free(map_put(&names->tasks, (uint32_t)pid, 0, copy));
	names->columns[(uint32_t)pid % COLUMNS_KEPT].length = 0;
}

static void add_task(struct names *names, char *line)
{
	char *end;
	long pid = strtol(line, &end, 10);

	if (end != line && *end == ' ' && pid > 0 && pid <= INT32_MAX)
		put_task(names, (int32_t)pid, span_of(end + 1));
}

static struct names *with_tasks(struct trace *trace)
{
	if (unlikely(!names_of(trace)->loaded[TABLE_TASKS])) {
		struct buf text = { 0 };

		load(trace, TABLE_TASKS, &text, add_task);
		buf_free(&text);
	}
	return trace->names;
}

struct span trace_task_name(struct trace *trace, int32_t pid)
{
	if (!pid)
		return span_of("<idle>");

	const char *name = map_get(&with_tasks(trace)->tasks, (uint32_t)pid, 0);

	return span_of(name ? name : "<...>");
}

void trace_set_task_name(struct trace *trace, int32_t pid, struct span name)
{
	put_task(with_tasks(trace), pid, name);
}

const struct task_column *trace_task_column(struct trace *trace, int32_t pid)
{
	struct task_column *column = &names_of(trace)->columns[(uint32_t)pid % COLUMNS_KEPT];

	if (unlikely(!column->length || column->pid != pid)) {
		struct span name = trace_task_name(trace, pid);

		column->pid = pid;
		column->length = (uint32_t)snprintf(
			column->text, sizeof(column->text), "%*.*s-%-*d ", TASK_NAME_WIDTH,
			(int)name.length, name.text, TASK_PID_WIDTH, pid);
		column->is_plain = is_plain(name);
	}
	return column;
}

static char *parse_address(char *text, uint64_t *address)
{
	*address = 0;
	for (int digit; (digit = hex_digit(*text)) >= 0; text++)
		*address = *address << 4 | (unsigned)digit;
	return text;
}

/* "ffffffffc086b310 t name\t[module]" */
static void add_symbol(struct names *names, char *line)
{
	uint64_t address;
	const char *rest = parse_address(line, &address);

	/* Hidden addresses read as 0, and absolute symbols are no addresses at all. */
	if (!address || rest[0] != ' ' || !rest[1] || (rest[1] | 0x20) == 'a' || rest[2] != ' ')
		return;
	if (rest[3] == '$') /* ARM marks code and data with these */
		return;
	if (names->first_run == names->symbols.count &&
	    (!names->first_run || names->symbols.items[names->first_run - 1].address <= address))
		names->first_run++;
	*vector_push(&names->symbols) = (struct symbol_entry){ address, rest + 3 };
}

static int compare_symbols(const void *left, const void *right)
{
	const struct symbol_entry *a = left, *b = right;

	if (a->address != b->address)
		return a->address < b->address ? -1 : 1;
	return (a->name > b->name) - (a->name < b->name);
}

/* How many entries lie at or below the address. */
static size_t count_up_to(const struct symbol_entry *run, size_t count, uint64_t address)
{
	size_t low = 0;

	while (low < count) {
		size_t middle = low + (count - low) / 2;

		if (run[middle].address <= address)
			low = middle + 1;
		else
			count = middle;
	}
	return low;
}

/* Narrows `*below` and `*next`. Of several names for one address, the first is the kernel's. */
static void search_run(const struct symbol_entry *run, size_t count, uint64_t address,
		       struct symbol_entry *below, uint64_t *next)
{
	size_t at = count_up_to(run, count, address);

	if (at < count)
		*next = min_u64(*next, run[at].address);
	if (at && run[at - 1].address > below->address)
		*below = run[count_up_to(run, at, run[at - 1].address - 1)];
}

static struct names *with_symbols(struct trace *trace)
{
	struct names *names = names_of(trace);

	if (names->loaded[TABLE_SYMBOLS])
		return names;
	load(trace, TABLE_SYMBOLS, &names->symbol_text, add_symbol);
	if (names->symbols.count)
		qsort(names->symbols.items + names->first_run,
		      names->symbols.count - names->first_run, sizeof(*names->symbols.items),
		      compare_symbols);
	return names;
}

uint64_t trace_symbol_address(struct trace *trace, const char *name)
{
	const struct names *names = with_symbols(trace);
	size_t length = strlen(name);

	for (size_t i = 0; i < names->symbols.count; i++) {
		const char *line = names->symbols.items[i].name;

		if (!strncmp(line, name, length) && strcspn(line, "\t ") == length)
			return names->symbols.items[i].address;
	}
	return 0;
}

bool trace_find_symbol(struct trace *trace, uint64_t address, struct symbol *symbol)
{
	struct names *names = with_symbols(trace);

	if (!names->symbols.count)
		return false;

	struct symbol_entry *rest = names->symbols.items + names->first_run;
	size_t rest_count = names->symbols.count - names->first_run;
	struct symbol_entry below = { 0 };
	uint64_t next = UINT64_MAX;

	search_run(names->symbols.items, names->first_run, address, &below, &next);
	search_run(rest, rest_count, address, &below, &next);
	if (!below.name || address - below.address >= SYMBOL_REACH)
		return false;

	size_t length = strcspn(below.name, "\t ");
	const char *bracket = strchr(below.name + length, '[');
	const char *module = bracket ? bracket + 1 : "";

	*symbol = (struct symbol){
		.name = { below.name, length },
		.module = { module, strcspn(module, "]") },
		.address = below.address,
		.size = next == UINT64_MAX ? 0 : next - below.address,
	};
	return true;
}

/* 0xffffffff824daeab : "text", in which only newlines, tabs and quotes are escaped. */
static void add_string(struct names *names, char *line)
{
	uint64_t address;

	if (strncmp(line, "0x", 2))
		return;
	line = parse_address(line + 2, &address);
	if (strncmp(line, " : \"", 4))
		return;

	char *text = line + 4, *to = text;

	for (const char *from = text; *from && (*from != '"' || from[1]); from++) {
		if (*from == '\\' && (from[1] == 'n' || from[1] == 't'))
			*to++ = *++from == 'n' ? '\n' : '\t';
		else if (*from != '\\' || from[1] != '"' || !from[2])
			*to++ = *from;
	}
	*to = '\0';
	map_put(&names->strings, address, 0, text);
}

const char *trace_find_string(struct trace *trace, uint64_t address)
{
	struct names *names = names_of(trace);

	if (!names->loaded[TABLE_STRINGS])
		load(trace, TABLE_STRINGS, &names->string_text, add_string);
	return map_get(&names->strings, address, 0);
}

void trace_forget_addresses(struct trace *trace)
{
	struct names *names = trace->names;

	if (!names)
		return;
	map_free(&names->strings, NULL);
	names->string_text.length = names->symbol_text.length = 0;
	names->symbols.count = names->first_run = 0;
	names->loaded[TABLE_SYMBOLS] = names->loaded[TABLE_STRINGS] = false;
}

void names_free(struct names *names)
{
	if (!names)
		return;
	map_free(&names->tasks, free);
	map_free(&names->strings, NULL);
	buf_free(&names->string_text);
	buf_free(&names->symbol_text);
	free(names->symbols.items);
	free(names);
}
