#include "capture/kernel/symbols.h"

#include <inttypes.h>

#include "base/scan.h"
#include "capture/host/host.h"
#include "trace/names.h"

enum { MAX_PLACES = 32, MAX_ADDRESSES = 1 << 18 };

static const struct host_files this_host = { "" };

/* Where the records of one event hold addresses of code. */
struct places {
	unsigned size;
	size_t count;
	uint32_t offsets[MAX_PLACES];
};

bool symbols_load_table(struct trace *trace, enum trace_table table, struct buf *out)
{
	(void)trace;
	return table == TABLE_SYMBOLS && host_read_all(this_host, out, "/proc/kallsyms");
}

/* Up to the next comma that is outside all brackets and quotes. */
static struct span next_argument(struct scan *scan)
{
	const char *start = scan->at;
	bool is_quoted = false;

	for (int depth = 0; !scan_done(scan) && (depth || is_quoted || *scan->at != ',');) {
		char c = *scan->at++;

		if (c == '\\' && !scan_done(scan))
			scan->at++;
		else if (c == '"')
			is_quoted = !is_quoted;
		else if (!is_quoted)
			depth += (c == '(' || c == '{') - (c == ')' || c == '}');
	}

	struct span argument = { start, (size_t)(scan->at - start) };

	scan_char(scan, ',');
	return argument;
}

static void add_places(struct places *places, const struct event_type *type, struct span argument)
{
	for (struct scan scan = scan_of(argument); scan_past(&scan, "REC->");) {
		struct span name = scan_word(&scan);

		for (size_t i = 0; i < type->fields.count; i++) {
			const struct field *field = &type->fields.items[i];

			if (!span_is(name, field->name) || field->place != FIELD_INLINE)
				continue;
			for (uint32_t at = 0;
			     at + places->size <= field->size && places->count < MAX_PLACES;
			     at += places->size)
				places->offsets[places->count++] = field->offset + at;
		}
	}
}

static void find_places(struct places *places, const struct event_type *type)
{
	struct scan arguments = scan_of(span_of(type->print_format));
	struct scan format = scan_of(next_argument(&arguments));

	while (scan_past(&format, "%")) {
		if (scan_char(&format, '%'))
			continue;
		for (; !scan_done(&format) && strchr("0123456789.-+# *", *format.at); format.at++)
			if (*format.at == '*')
				next_argument(&arguments);

		struct span argument = next_argument(&arguments);

		if (scan_char(&format, 'p') && !scan_done(&format) && strchr("sSfFB", *format.at))
			add_places(places, type, argument);
	}
}

void symbols_add_format(struct symbols *symbols, const char *format, unsigned long_size)
{
	struct trace trace = { .name = "tracefs", .long_size = long_size };
	struct places places = { .size = long_size };
	struct error error;
	struct event_type *type = format_parse(&trace, span_of(""), span_of(format), &error);

	if (type && type->print_format)
		find_places(&places, type);
	if (places.count)
		free(map_put(&symbols->places_by_id, type->id, 0,
			     memcpy(xmalloc(sizeof(places)), &places, sizeof(places))));
	event_type_free(type);
}

void symbols_note_record(struct symbols *symbols, const struct page_record *record)
{
	const struct places *places =
		map_get(&symbols->places_by_id, load_number(record->data, 2, false), 0);

	for (size_t i = 0; places && i < places->count; i++) {
		if (places->offsets[i] + places->size > record->size)
			continue;

		uint64_t address =
			load_number(record->data + places->offsets[i], places->size, false);

		if (address && symbols->addresses.count < MAX_ADDRESSES &&
		    !map_put(&symbols->addresses, address, 0, symbols))
			*vector_push(&symbols->unresolved) = address;
	}
}

/* The table is slow to read, so it is kept until a module comes or goes. */
static void refresh_table(struct symbols *symbols)
{
	if (symbols->is_table_behind)
		trace_forget_addresses(&symbols->kernel);
	symbols->is_table_behind = false;
	symbols->kernel.load_table = symbols_load_table;
}

/* A file has one name for an address, so the first stands. */
static void add_line(struct symbols *symbols, const struct symbol *symbol)
{
	if (symbols->listed.count >= 2 * (size_t)MAX_ADDRESSES ||
	    map_put(&symbols->listed, symbol->address, 0, symbols))
		return;
	buf_addf(&symbols->lines, "%016" PRIx64 " t %.*s", symbol->address,
		 (int)symbol->name.length, symbol->name.text);
	if (symbol->module.length)
		buf_addf(&symbols->lines, "\t[%.*s]", (int)symbol->module.length,
			 symbol->module.text);
	buf_addc(&symbols->lines, '\n');
}

void symbols_resolve(struct symbols *symbols)
{
	struct symbol symbol;

	if (symbols->unresolved.count)
		refresh_table(symbols);
	for (size_t i = 0; i < symbols->unresolved.count; i++) {
		if (!trace_find_symbol(&symbols->kernel, symbols->unresolved.items[i], &symbol))
			continue;
		add_line(symbols, &symbol);
		if (trace_find_symbol(&symbols->kernel, symbol.address + symbol.size, &symbol))
			add_line(symbols, &symbol);
	}
	symbols->unresolved.count = 0;
}

void symbols_follow_modules(struct symbols *symbols, bool some_went)
{
	if (some_went) {
		/* Only a table from before it went has that module's names. */
		symbols_resolve(symbols);
		trace_forget_addresses(&symbols->kernel);
		map_free(&symbols->addresses, NULL);
	}
	symbols->is_table_behind = true;
}

uint64_t symbols_address_of(struct symbols *symbols, const char *name)
{
	uint64_t address = symbols->kernel.names ? trace_symbol_address(&symbols->kernel, name) : 0;

	if (address)
		return address;
	refresh_table(symbols);
	return trace_symbol_address(&symbols->kernel, name);
}

void symbols_free(struct symbols *symbols)
{
	names_free(symbols->kernel.names);
	map_free(&symbols->places_by_id, free);
	map_free(&symbols->addresses, NULL);
	map_free(&symbols->listed, NULL);
	free(symbols->unresolved.items);
	buf_free(&symbols->lines);
}
