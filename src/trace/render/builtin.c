/* Events that the kernel prints by code of their own: ftrace's, system calls and probes. */
#include "trace/names.h"
#include "trace/render/program.h"

/* The rest of the record from a field on, whatever size its format claims. */
static struct span record_from(const struct field *field, const struct event *event)
{
	size_t offset = min_u64(field->offset, event->size);

	return (struct span){ (const char *)event->data + offset, event->size - offset };
}

/* The arguments of trace_printk(), packed. */
struct packed {
	struct span bytes;
	size_t at;
	struct trace *trace;
};

static uint64_t unpack_number(struct packed *packed, size_t size)
{
	size_t alignment = min_u64(size, 4);
	size_t at = (packed->at + alignment - 1) & ~(alignment - 1);

	packed->at = at + size;
	if (packed->at > packed->bytes.length)
		return 0;
	return load_number(packed->bytes.text + at, size, packed->trace->swapped);
}

static void unpack_string(struct buf *out, struct packed *packed)
{
	if (packed->at >= packed->bytes.length)
		return;

	const char *text = packed->bytes.text + packed->at;
	size_t length = strnlen(text, packed->bytes.length - packed->at);

	buf_add(out, text, length);
	packed->at += length + 1;
}

static void unpack(struct buf *out, struct packed *packed, struct conversion *conversion)
{
	size_t start = out->length;

	if (conversion->width == FROM_ARGUMENT)
		conversion_set_width(conversion, unpack_number(packed, 4));
	if (conversion->precision == FROM_ARGUMENT)
		conversion_set_precision(conversion, unpack_number(packed, 4));
	if (conversion->letter == '%') {
		buf_addc(out, '%');
	} else if (conversion->letter == 's') {
		unpack_string(out, packed);
		convert_tail(out, start, conversion);
	} else if (conversion->extension[0] && !strchr("SsFfxKe", conversion->extension[0])) {
		unpack_string(out, packed); /* it was formatted while the memory was there */
	} else {
		convert_number(
			out, packed->trace, conversion,
			unpack_number(packed, conversion->letter == 'c' ? 1 : conversion->size));
	}
}

static void finish_printk(struct buf *out, const struct event *event)
{
	const struct field *const *operands = event->type->program->operands;
	struct packed packed = { record_from(operands[1], event), 0, event->type->trace };
	uint64_t address = field_number(operands[0], event);
	const char *format = trace_find_string(packed.trace, address);
	size_t limit = out->length + MAX_PAYLOAD;
	struct conversion conversion;

	if (!format) {
		buf_adds(out, "fmt=");
		add_0x(out, address);
		buf_adds(out, " buf=");
		add_array(out, packed.bytes, 4, packed.trace->swapped);
		return;
	}
	while (*format && out->length < limit) {
		const char *next =
			*format == '%'
				? conversion_parse(format + 1, packed.trace->long_size == 4 ? 4 : 8,
						   &conversion)
				: NULL;

		if (next)
			unpack(out, &packed, &conversion);
		else
			buf_addc(out, *format);
		format = next ? next : format + 1;
	}
}

static void finish_marker(struct buf *out, const struct event *event)
{
	struct packed packed = { .bytes = record_from(event->type->program->operands[0], event) };

	unpack_string(out, &packed);
}

static void finish_function(struct buf *out, const struct event *event)
{
	uint64_t parent = field_number(event->type->program->operands[0], event);

	if (parent) {
		buf_adds(out, " <-");
		add_symbol(out, event->type->trace, parent, SYMBOL_NAME);
	}
}

static void add_stack(struct buf *out, const struct event *event, bool in_kernel)
{
	struct trace *trace = event->type->trace;
	struct span callers = record_from(event->type->program->operands[0], event);
	unsigned size = trace->long_size == 4 ? 4 : 8;
	size_t limit = out->length + MAX_PAYLOAD;

	for (size_t at = 0; at + size <= callers.length && out->length < limit; at += size) {
		uint64_t caller = load_number(callers.text + at, size, trace->swapped);

		if (!caller || sign_extend(caller, size) == UINT64_MAX)
			break;
		buf_adds(out, "\n => ");
		if (in_kernel) {
			add_symbol(out, trace, caller, SYMBOL_NAME);
		} else {
			buf_adds(out, " <");
			add_hex(out, caller, size * 2);
			buf_addc(out, '>');
		}
	}
}

static void finish_kernel_stack(struct buf *out, const struct event *event)
{
	add_stack(out, event, true);
}

static void finish_user_stack(struct buf *out, const struct event *event)
{
	add_stack(out, event, false);
}

static const struct builtin {
	const char *name;
	const char *format;
	void (*finish)(struct buf *out, const struct event *event);
	const char *operands[2];
	bool has_lines;
} builtins[] = {
	{ "print", "\"%psn: \", REC->ip", finish_marker, { "buf" }, false },
	{ "bputs", "\"%psn: %s\", REC->ip, REC->str", NULL, { "str" }, true },
	{ "bprint", "\"%psn: \", REC->ip", finish_printk, { "fmt", "buf" }, true },
	{ "function", "\"%psn\", REC->ip", finish_function, { "parent_ip" }, false },
	{ "kernel_stack", "\"<stack trace>\"", finish_kernel_stack, { "caller" }, true },
	{ "user_stack", "\"<user stack trace>\"", finish_user_stack, { "caller" }, true },
};

static bool adapt_ftrace(struct print_program *program, const struct event_type *type,
			 struct buf *format)
{
	const struct builtin *builtin = builtins;

	while (strcmp(builtin->name, type->name)) {
		if (++builtin == builtins + ARRAY_SIZE(builtins))
			return false;
	}
	for (size_t i = 0; i < ARRAY_SIZE(builtin->operands) && builtin->operands[i]; i++) {
		program->operands[i] = event_type_field(type, builtin->operands[i]);
		if (!program->operands[i])
			return false;
		program->uses[program->operands[i] - type->fields.items] |= USE_HEX;
	}
	program->finish = builtin->finish;
	program->has_lines = builtin->has_lines;
	format->length = 0;
	buf_adds(format, builtin->format);
	return true;
}

static const char *after_prefix(const char *text, const char *prefix)
{
	return strncmp(text, prefix, strlen(prefix)) ? NULL : text + strlen(prefix);
}

static bool adapt_syscall(const struct event_type *type, struct buf *format)
{
	const char *entered = after_prefix(type->name, "sys_enter_");
	const char *left = after_prefix(type->name, "sys_exit_");
	struct buf args = { 0 };
	bool past_number = false;

	if (!entered && !left)
		return false;
	format->length = 0;
	if (left) {
		buf_addf(format, "\"sys_%s -> 0x%%lx\", REC->ret", left);
		return true;
	}
	buf_addf(format, "\"sys_%s(", entered);
	for (size_t i = 0; i < type->fields.count; i++) {
		const struct field *field = &type->fields.items[i];

		if (past_number) {
			buf_addf(format, "%s%s: %s", args.length ? ", " : "", field->name,
				 field_is_scalar(field) ? "%lx" : "%s");
			buf_addf(&args, ", REC->%s", field->name);
		}
		past_number |= !field->is_common;
	}
	buf_addf(format, ")\"%s", buf_string(&args));
	buf_free(&args);
	return true;
}

/* A probe's format has its addresses in hex, and a return probe's has them the wrong way round. */
static void adapt_probe(const struct event_type *type, struct buf *format)
{
	static const char callee_first[] = "\", REC->__probe_func, REC->__probe_ret_ip";
	static const char caller_first[] = "\", REC->__probe_ret_ip, REC->__probe_func";
	const char *original = type->print_format ? type->print_format : "";
	const char *entry = after_prefix(original, "\"(%lx)");
	const char *exit = after_prefix(original, "\"(%lx <- %lx)");
	const char *args = exit ? strstr(exit, callee_first) : NULL;

	if (entry && event_type_field(type, "__probe_ip")) {
		format->length = 0;
		buf_addf(format, "\"(%%pS)%s", entry);
	} else if (args) {
		format->length = 0;
		buf_addf(format, "\"(%%pS <- %%psn)%.*s%s%s", (int)(args - exit), exit,
			 caller_first, args + strlen(callee_first));
	}
}

bool builtin_adapt(struct print_program *program, const struct event_type *type, struct buf *format)
{
	const char *system = type->system ? type->system : "";

	if (!strcmp(system, "ftrace"))
		return !adapt_ftrace(program, type, format);
	if (!strcmp(system, "syscalls"))
		return !adapt_syscall(type, format);
	if (!strcmp(system, "nvme"))
		nvme_adapt(program, type, format);
	adapt_probe(type, format);
	return true;
}
