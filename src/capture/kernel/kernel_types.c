#include "capture/kernel/kernel_types.h"

#ifdef HAVE_LIBBPF
#include <bpf/btf.h>
#include <bpf/libbpf.h>
#include <stdio.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/scan.h"

enum { NAME_SIZE = 128, FETCH_SIZE = 256 };

struct kernel_types {
	char *folder;
	struct btf *base;
	struct btf *chosen; /* a module's, or `base` */
	char module[NAME_SIZE];
	const struct btf_type *prototype;
};

/* How far a path has come: to the value of `fetch`, or to memory at `offset` from it. */
struct place {
	const struct btf *btf;
	char fetch[FETCH_SIZE];
	bool is_memory;
	bool is_users;
	int64_t offset;
	uint32_t type;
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

static struct btf *parse(const char *folder, const char *name, struct btf *base)
{
	struct buf path = { 0 };

	buf_addf(&path, "%s/%s", folder, name);

	struct btf *btf = btf__parse_raw_split(buf_string(&path), base);

	buf_free(&path);
	return libbpf_get_error(btf) ? NULL : btf;
}

struct kernel_types *kernel_types_open(const char *folder, struct error *error)
{
	libbpf_set_print(NULL);

	struct btf *base = parse(folder, "vmlinux", NULL);

	if (!base) {
		error_set(error, "the kernel has no readable BTF in %s (CONFIG_DEBUG_INFO_BTF)",
			  folder);
		return NULL;
	}

	struct kernel_types *types = xmalloc(sizeof(*types));

	*types = (struct kernel_types){ .folder = xstrdup(folder), .base = base, .chosen = base };
	return types;
}

static void release_module(struct kernel_types *types)
{
	if (types->chosen != types->base)
		btf__free(types->chosen);
}

void kernel_types_free(struct kernel_types *types)
{
	if (!types)
		return;
	release_module(types);
	btf__free(types->base);
	free(types->folder);
	free(types);
}

/* From the end, where a module's own types are. 0 if there is none. */
static uint32_t find_type(const struct btf *btf, const char *name, uint16_t kind)
{
	for (uint32_t id = btf__type_cnt(btf) - 1; id; id--) {
		const struct btf_type *type = btf__type_by_id(btf, id);

		if (btf_kind(type) == kind &&
		    !strcmp(btf__name_by_offset(btf, type->name_off), name))
			return id;
	}
	return 0;
}

int kernel_types_choose(struct kernel_types *types, const char *module, const char *function,
			struct error *error)
{
	if (strcmp(types->module, module) != 0) {
		struct btf *own = parse(types->folder, module, types->base);

		release_module(types);
		types->chosen = own ? own : types->base; /* it may be built in */
		snprintf(types->module, sizeof(types->module), "%s", module);
	}

	uint32_t id = find_type(types->chosen, function, BTF_KIND_FUNC);

	if (!id)
		return error_set(error,
				 types->chosen == types->base
					 ? "the module %s has no readable BTF"
					 : "the module %s has no such function",
				 module);
	types->prototype = btf__type_by_id(types->chosen, btf__type_by_id(types->chosen, id)->type);
	return 0;
}

/* Without typedefs and qualifiers; and in full, if only its name was declared. */
static const struct btf_type *bare(const struct btf *btf, uint32_t id)
{
	const struct btf_type *type = btf__type_by_id(btf, id);

	while (btf_is_mod(type) || btf_is_typedef(type))
		type = btf__type_by_id(btf, type->type);
	if (!btf_is_fwd(type))
		return type;
	return btf__type_by_id(
		btf, find_type(btf, btf__name_by_offset(btf, type->name_off), BTF_KIND_STRUCT));
}

/* NOLINTNEXTLINE(misc-no-recursion): as deep as unnamed members nest. */
static bool enter_member(struct place *place, const char *name)
{
	const struct btf_type *type = bare(place->btf, place->type);

	for (uint32_t i = 0; btf_is_composite(type) && i < btf_vlen(type); i++) {
		const struct btf_member *member = &btf_members(type)[i];
		const char *own = btf__name_by_offset(place->btf, member->name_off);

		if (btf_member_bitfield_size(type, i) || (*own && strcmp(own, name) != 0))
			continue;

		struct place inner = *place;

		inner.offset += btf_member_bit_offset(type, i) / 8;
		inner.type = member->type;
		if (*own || enter_member(&inner, name)) {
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
	const struct btf_type *type = bare(place->btf, place->type);

	if (!btf_is_ptr(type))
		return false;
	load(place);
	place->is_memory = true;
	place->type = type->type;
	return true;
}

static bool enter_element(struct place *place, struct scan *path)
{
	const struct btf_type *type = bare(place->btf, place->type);
	uint64_t index = RLIMIT_MEMLOCK;

	if (!scan_text(path, "RLIMIT_MEMLOCK") && !scan_decimal(path, &index))
		return false;
	/* A flexible array has a length of 0. */
	if (btf_is_array(type) && (index < btf_array(type)->nelems || !btf_array(type)->nelems))
		place->type = btf_array(type)->type;
	else if (!follow_pointer(place))
		return false;

	int64_t size = btf__resolve_size(place->btf, place->type);

	place->offset += (int64_t)index * size;
	return size > 0 && scan_char(path, ']');
}

static bool cast(struct place *place, struct scan *path)
{
	follow_pointer(place);
	place->is_users = scan_text(path, "user ");
	place->type = find_type(place->btf, next_word(path).text, BTF_KIND_STRUCT);
	if (scan_char(path, '.')) {
		struct place member = { .btf = place->btf, .type = place->type };

		if (!enter_member(&member, next_word(path).text))
			return false;
		place->offset -= member.offset;
	}
	return place->type && place->is_memory && scan_char(path, ')');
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

static bool begin_path(struct place *place, const struct btf_type *prototype, struct scan *path)
{
	if (scan_text(path, "$retval")) {
		snprintf(place->fetch, sizeof(place->fetch), "$retval");
		place->type = prototype->type;
		return true;
	}

	struct word name = next_word(path);

	for (unsigned i = 0; i < btf_vlen(prototype); i++) {
		const struct btf_param *parameter = &btf_params(prototype)[i];

		if (!strcmp(btf__name_by_offset(place->btf, parameter->name_off), name.text)) {
			snprintf(place->fetch, sizeof(place->fetch), "$arg%u", i + 1);
			place->type = parameter->type;
			return true;
		}
	}
	return false;
}

static bool end_path(struct place *place, const char *form, struct buf *out)
{
	int64_t size = btf__resolve_size(place->btf, place->type);
	bool is_string = !strcmp(form, "string");

	if (is_string ? !follow_pointer(place) && !btf_is_array(bare(place->btf, place->type))
		      : size != 1 && size != 2 && size != 4 && size != 8)
		return false;
	load(place);
	buf_addf(out, "%s:%s", place->fetch, form);
	if (!is_string)
		buf_add_decimal(out, (uint64_t)size * 8);
	return true;
}

int kernel_types_add_fetch(struct kernel_types *types, const char *field, struct buf *out,
			   struct error *error)
{
	const char *start = strchr(field, '=') + 1, *colon = strrchr(field, ':');
	struct scan path = { start, colon };
	struct place place = { .btf = types->chosen };
	bool found = begin_path(&place, types->prototype, &path);

	while (found && !scan_done(&path))
		found = take_step(&place, &path);
	buf_add(out, field, (size_t)(start - field));
	if (found && end_path(&place, colon + 1, out))
		return 0;
	return error_set(error, "this kernel's BTF has no usable %.*s", (int)(path.at - start),
			 start);
}

#else
#pragma GCC diagnostic ignored "-Wunused-parameter"

struct kernel_types *kernel_types_open(const char *folder, struct error *error)
{
	error_set(error, "this rdmatrace was built without libbpf, which reads the kernel's BTF");
	return NULL;
}

void kernel_types_free(struct kernel_types *types)
{
}

int kernel_types_choose(struct kernel_types *types, const char *module, const char *function,
			struct error *error)
{
	return -1;
}

int kernel_types_add_fetch(struct kernel_types *types, const char *field, struct buf *out,
			   struct error *error)
{
	return -1;
}
#endif
