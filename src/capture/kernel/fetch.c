#include "capture/kernel/fetch.h"

#include <stdio.h>
#include <sys/resource.h>

#include "base/scan.h"

enum { NAME_SIZE = 128, FETCH_SIZE = 256 };

/* How far a path has come: to the value of `fetch`, or to memory at `offset` from it. */
struct place {
	struct kernel_types *types;
	const struct kernel_function *function;
	char fetch[FETCH_SIZE];
	bool is_memory;
	bool is_users;
	int64_t offset;
	struct kernel_type type;
};

struct word {
	char text[NAME_SIZE];
};

static struct word next_word(struct scan *scan)
{
	struct span span = scan_word(scan);
	struct word word;

	snprintf(word.text, sizeof(word.text), "%.*s", (int)span.length, span.text);
	return word;
}

/* A struct of which only the name was declared is looked up, and becomes the place's type. */
static struct type_shape shape_of(struct place *place)
{
	struct kernel_type *type = &place->type;
	struct type_shape shape = { 0 };

	if (type->source)
		shape = type->source->shape(type->source, type->id);
	if (shape.kind != KIND_DECLARED)
		return shape;
	*type = kernel_types_find_struct(place->types, place->function, shape.name);
	return type->source ? type->source->shape(type->source, type->id)
			    : (struct type_shape){ 0 };
}

/* NOLINTNEXTLINE(misc-no-recursion): as deep as unnamed members nest. */
static bool enter_member(struct place *place, const char *name)
{
	struct type_shape shape = shape_of(place);
	struct type_source *source = place->type.source;
	struct type_part member;

	for (size_t i = 0;
	     shape.kind == KIND_COMPOSITE && source->part(source, shape.id, i, &member); i++) {
		if (member.is_bit_field || (*member.name && strcmp(member.name, name) != 0))
			continue;

		struct place inner = *place;

		inner.offset += (int64_t)member.offset;
		inner.type.id = member.type;
		if (*member.name || enter_member(&inner, name)) {
			*place = inner;
			return true;
		}
	}
	return false;
}

static void load(struct place *place)
{
	struct buf fetch = { 0 };

	if (!place->is_memory)
		return;
	buf_addf(&fetch, "%c%s%lld(%s)", place->offset < 0 ? '-' : '+', place->is_users ? "u" : "",
		 llabs(place->offset), place->fetch);
	snprintf(place->fetch, sizeof(place->fetch), "%s", buf_string(&fetch));
	buf_free(&fetch);
	place->is_memory = place->is_users = false;
	place->offset = 0;
}

static bool follow_pointer(struct place *place)
{
	struct type_shape shape = shape_of(place);

	if (shape.kind != KIND_POINTER)
		return false;
	load(place);
	place->is_memory = true;
	place->type.id = shape.inner;
	return true;
}

static bool enter_element(struct place *place, struct scan *path)
{
	struct type_shape shape = shape_of(place);
	uint64_t index = RLIMIT_MEMLOCK;

	if (!scan_text(path, "RLIMIT_MEMLOCK") && !scan_decimal(path, &index))
		return false;
	if (shape.kind == KIND_ARRAY && (index < shape.length || !shape.length))
		place->type.id = shape.inner;
	else if (!follow_pointer(place))
		return false;

	uint64_t size = shape_of(place).size;

	place->offset += (int64_t)(index * size);
	return size && scan_char(path, ']');
}

static bool cast(struct place *place, struct scan *path)
{
	follow_pointer(place);
	place->is_users = scan_text(path, "user ");
	place->type = kernel_types_find_struct(place->types, place->function, next_word(path).text);
	if (scan_char(path, '.')) {
		struct place member = { .types = place->types,
					.function = place->function,
					.type = place->type };

		if (!enter_member(&member, next_word(path).text))
			return false;
		place->offset -= member.offset;
	}
	return place->type.source && place->is_memory && scan_char(path, ')');
}

static bool take_step(struct place *place, struct scan *path)
{
	if (scan_char(path, '['))
		return enter_element(place, path);
	if (scan_char(path, '('))
		return cast(place, path);
	follow_pointer(place);
	return place->is_memory && scan_char(path, '.') &&
	       enter_member(place, next_word(path).text);
}

static bool begin_path(struct place *place, struct scan *path)
{
	struct kernel_type function = place->function->type;
	struct type_part parameter;

	place->type = function;
	if (scan_text(path, "$retval")) {
		snprintf(place->fetch, sizeof(place->fetch), "$retval");
		place->type.id = shape_of(place).inner;
		return true;
	}

	struct word name = next_word(path);

	for (size_t i = 0; function.source->part(function.source, function.id, i, &parameter);
	     i++) {
		if (!strcmp(parameter.name, name.text)) {
			snprintf(place->fetch, sizeof(place->fetch), "$arg%zu", i + 1);
			place->type.id = parameter.type;
			return true;
		}
	}
	return false;
}

static bool end_path(struct place *place, const char *form, struct buf *out)
{
	struct type_shape shape = shape_of(place);
	bool is_string = !strcmp(form, "string");

	if (is_string ? shape.kind != KIND_ARRAY && !follow_pointer(place)
		      : shape.size != 1 && shape.size != 2 && shape.size != 4 && shape.size != 8)
		return false;
	load(place);
	buf_addf(out, "%s:%s", place->fetch, form);
	if (!is_string)
		buf_add_decimal(out, shape.size * 8);
	return true;
}

bool fetch_is_ready(const char *field)
{
	return is_digit(field[strlen(field) - 1]);
}

int fetch_add(struct kernel_types *types, const struct kernel_function *function, const char *field,
	      struct buf *out, struct error *error)
{
	const char *start = strchr(field, '=') + 1, *colon = strrchr(field, ':');
	struct scan path = { start, colon };
	struct place place = { .types = types, .function = function };
	bool found = begin_path(&place, &path);

	while (found && !scan_done(&path))
		found = take_step(&place, &path);
	buf_add(out, field, (size_t)(start - field));
	if (found && end_path(&place, colon + 1, out))
		return 0;
	return error_set(error, "no usable %.*s", (int)(path.at - start), start);
}
