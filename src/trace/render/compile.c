/* Pairs the conversions of a print format with its arguments. */
#include "trace/render/program.h"
#include "trace/render/render.h"
#include "trace/task_column.h"

/* The longest format in Linux 6.12 has some 8000 characters. */
enum { MAX_FORMAT = 1 << 16, MAX_TOTAL_WEIGHT = 1 << 15 };

struct compiler {
	struct print_program *program;
	const struct event_type *type;
	const struct token *at;
	size_t text_at; /* where the fixed text of the next step starts */
	uint64_t weight;
};

static unsigned long_size(const struct compiler *compiler)
{
	return compiler->type->trace->long_size == 4 ? 4 : 8;
}

static void add_step(struct compiler *compiler, struct step step)
{
	struct print_program *program = compiler->program;

	step.text_at = (uint32_t)compiler->text_at;
	step.text_length = (uint32_t)(program->text.length - compiler->text_at);
	compiler->text_at = program->text.length;
	*vector_push(&program->steps) = step;
}

/* NULL if there is none left. Each is parsed by itself, so that a bad one spoils no other. */
static const struct expr *next_argument(struct compiler *compiler)
{
	if (!token_take(&compiler->at, ","))
		return NULL;

	struct parser parser = { .type = compiler->type,
				 .pool = &compiler->program->pool,
				 .long_size = long_size(compiler),
				 .at = compiler->at };
	const struct expr *expr = parse_expression(&parser);

	compiler->at = token_skip_argument(compiler->at);
	if (parser.lost || parser.at != compiler->at || compiler->weight > MAX_TOTAL_WEIGHT)
		return tree_unknown(&parser, FLAW_OTHER);
	compiler->weight += expr->flaws ? 0 : expr->weight;
	return expr;
}

/* Notes a use of each field that the tokens since `from` name. Returns it if there is only one. */
static const struct field *mark_fields(struct compiler *compiler, const struct token *from,
				       uint8_t use)
{
	const struct field *only = NULL;
	bool several = false;

	for (; from + 1 < compiler->at; from++) {
		const struct field *field = token_is(from, "->") || token_is(from, "(")
						    ? field_named(compiler->type, from + 1)
						    : NULL;

		if (!field)
			continue;
		compiler->program->uses[field - compiler->type->fields.items] |= use;
		several |= only && only != field;
		only = field;
	}
	return several ? NULL : only;
}

static void choose_action(struct step *step)
{
	const struct conversion *conversion = &step->conversion;
	char letter = conversion->letter;
	int digits = conversion->width > conversion->precision ? conversion->width
							       : conversion->precision;

	step->action = PUT_CONVERSION;
	if (step->width || step->precision || conversion->left || conversion->plus ||
	    conversion->alternate)
		return;
	if (letter == 'x' && digits <= 16 &&
	    (conversion->zeros || conversion->width <= conversion->precision)) {
		step->action = PUT_HEX;
		step->least_digits = (uint8_t)(digits > 0 ? digits : 1);
	} else if (digits != NOT_GIVEN) {
		return;
	} else if (letter == 'p' && !conversion->extension[0]) {
		step->action = PUT_HEX;
		step->least_digits = (uint8_t)(conversion->size * 2);
	} else if (letter == 's') {
		step->action = PUT_STRING;
	} else if (letter == 'u' || conversion_is_signed(conversion)) {
		step->action = letter == 'u' ? PUT_UNSIGNED : PUT_SIGNED;
	}
}

/* Only where the conversion would show the field's own bits, neither cut nor extended otherwise. */
static void choose_direct(struct step *step, const struct trace *trace)
{
	if (__BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__ || trace->swapped ||
	    step->value->op != EXPR_FIELD)
		return;

	const struct field *field = step->value->field;
	uint64_t end = (uint64_t)field->offset + field->size;
	bool same_sign = field->is_signed == (step->action == PUT_SIGNED);

	if (end < 8 || end > UINT32_MAX)
		return;
	if (field->size == step->conversion.size ||
	    (field->size < step->conversion.size && same_sign)) {
		step->direct_end = (uint32_t)end;
		step->direct_shift = (uint8_t)(64 - field->size * 8);
	}
}

static uint8_t flaws_of(const struct step *step)
{
	bool wants_data = conversion_reads_memory(&step->conversion);

	if ((step->width && step->width->flaws) || (step->precision && step->precision->flaws))
		return FLAW_OTHER;
	if (step->conversion.letter != 's' && step->value->is_data != wants_data)
		return FLAW_OTHER;
	return step->value->flaws;
}

/* Shows the number where only names are missing, and "?" where the value is out of reach. */
static void compile_flawed(struct compiler *compiler, const struct step *step,
			   const struct token *from)
{
	const struct field *field = mark_fields(compiler, from, 0);

	if (flaws_of(step) == FLAW_NAME && step->conversion.letter == 's' && field &&
	    field_is_scalar(field)) {
		struct parser parser = { .type = compiler->type, .pool = &compiler->program->pool };

		mark_fields(compiler, from, USE_SHOWN);
		buf_adds(&compiler->program->text, "0x");
		add_step(compiler, (struct step){ .action = PUT_HEX,
						  .least_digits = 1,
						  .conversion.size = (uint8_t)field->size,
						  .value = tree_field(&parser, field) });
	} else {
		mark_fields(compiler, from, USE_LOST);
		buf_addc(&compiler->program->text, '?');
	}
}

static bool compile_conversion(struct compiler *compiler, struct conversion conversion)
{
	struct step step = { .conversion = conversion };
	const struct token *from = compiler->at;

	if (conversion.width == FROM_ARGUMENT)
		step.width = next_argument(compiler);
	if (conversion.precision == FROM_ARGUMENT)
		step.precision = next_argument(compiler);
	step.value = next_argument(compiler);
	if (!step.value)
		return false;
	if (flaws_of(&step)) {
		compile_flawed(compiler, &step, from);
		return true;
	}

	bool in_hex = strchr("xXp", conversion.letter) || step.value->op == EXPR_ARRAY;

	mark_fields(compiler, from, in_hex ? USE_SHOWN | USE_HEX : USE_SHOWN);
	compiler->program->has_lines |= step.value->op == EXPR_HEX_DUMP;
	choose_action(&step);
	choose_direct(&step, compiler->type->trace);
	add_step(compiler, step);
	return true;
}

static bool compile_string(struct compiler *compiler, const char *format)
{
	struct print_program *program = compiler->program;
	struct conversion conversion;

	while (*format) {
		if (*format != '%') {
			program->has_lines |= format[0] == '\n' && format[1];
			buf_addc(&program->text, *format++);
			continue;
		}
		format = conversion_parse(format + 1, long_size(compiler), &conversion);
		if (!format)
			return false;
		if (conversion.letter == '%')
			buf_addc(&program->text, '%');
		else if (!compile_conversion(compiler, conversion))
			return false;
	}
	return true;
}

static bool compile_format(struct compiler *compiler, const char *format)
{
	struct token *tokens = tokenize(format);
	struct buf string = { 0 };

	for (compiler->at = tokens; compiler->at->kind == TOKEN_STRING; compiler->at++)
		token_unescape(&string, compiler->at);

	bool understood = compiler->at != tokens &&
			  (compiler->at->kind == TOKEN_END || token_is(compiler->at, ",")) &&
			  compile_string(compiler, buf_string(&string));

	buf_free(&string);
	free(tokens);
	return understood;
}

/* So that nothing is lost: name=value for all fields, or for those that only a "?" stands for. */
static void append_fields(struct compiler *compiler, bool all)
{
	struct print_program *program = compiler->program;

	for (size_t i = 0; i < compiler->type->fields.count; i++) {
		const struct field *field = &compiler->type->fields.items[i];

		if (all ? field->is_common
			: (program->uses[i] & (USE_LOST | USE_SHOWN)) != USE_LOST)
			continue;
		while (program->text.length > compiler->text_at &&
		       program->text.data[program->text.length - 1] == '\n')
			program->text.length--;
		buf_addf(&program->text, "%s%s=", program->text.length ? " " : "", field->name);
		add_step(compiler, (struct step){ .action = PUT_FIELD, .field = field });
	}
}

static void note_what_is_plain(struct print_program *program)
{
	program->text_is_plain =
		is_plain(buf_span(&program->heading)) && is_plain(buf_span(&program->text));
	program->only_numbers = !program->finish;
	for (size_t i = 0; i < program->steps.count; i++)
		program->only_numbers &= program->steps.items[i].action <= PUT_NOTHING;
}

struct print_program *program_compile(const struct event_type *type)
{
	struct print_program *program = xcalloc(1, sizeof(*program));
	struct compiler compiler = { .program = program, .type = type };
	struct buf format = { 0 };

	program->uses = xcalloc(type->fields.count + 1, 1);
	program->flags = event_type_field(type, "common_flags");
	program->preempt_count = event_type_field(type, "common_preempt_count");
	program->counts_ticks = clock_counts_ticks(type->trace);
	buf_adds(&format, type->print_format ? type->print_format : "");
	buf_adds(&program->heading, ": ");
	if (builtin_adapt(program, type, &format))
		buf_addf(&program->heading, "%s: ", type->name);

	bool understood =
		format.length <= MAX_FORMAT && compile_format(&compiler, buf_string(&format));

	if (!understood) {
		program->steps.count = program->text.length = compiler.text_at = 0;
		program->has_lines = false;
	}
	append_fields(&compiler, !understood);
	if (program->text.length > compiler.text_at)
		add_step(&compiler, (struct step){ .action = PUT_NOTHING });
	note_what_is_plain(program);
	buf_fill(&program->text, '\0', TEXT_BLOCK);
	memset(buf_reserve(&program->heading, TEXT_BLOCK), 0, TEXT_BLOCK);
	buf_free(&format);
	return program;
}

void print_program_free(struct print_program *program)
{
	if (!program)
		return;
	buf_free(&program->text);
	buf_free(&program->heading);
	expr_pool_free(&program->pool);
	free(program->steps.items);
	free(program->uses);
	free(program);
}
