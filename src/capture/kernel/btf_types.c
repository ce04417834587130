/* Types from /sys/kernel/btf. */
#include "capture/kernel/type_source.h"

#ifdef HAVE_LIBBPF
#include <bpf/btf.h>
#include <bpf/libbpf.h>

struct btf_types {
	struct type_source source;
	struct btf *btf;
	uint32_t first_own;
};

static const struct btf *btf_of(struct type_source *source)
{
	return container_of(source, struct btf_types, source)->btf;
}

static type_id find(struct type_source *source, const char *name, bool is_function)
{
	const struct btf_types *types = container_of(source, struct btf_types, source);

	for (uint32_t id = btf__type_cnt(types->btf) - 1; id >= types->first_own; id--) {
		const struct btf_type *type = btf__type_by_id(types->btf, id);

		if (btf_kind(type) == (is_function ? BTF_KIND_FUNC : BTF_KIND_STRUCT) &&
		    !strcmp(btf__name_by_offset(types->btf, type->name_off), name))
			return is_function ? type->type : id;
	}
	return 0;
}

static struct type_shape shape(struct type_source *source, type_id id)
{
	const struct btf *btf = btf_of(source);
	const struct btf_type *type = btf__type_by_id(btf, (uint32_t)id);

	for (; type && (btf_is_mod(type) || btf_is_typedef(type));
	     type = btf__type_by_id(btf, type->type))
		id = type->type;
	if (!type)
		return (struct type_shape){ 0 };

	int64_t size = btf__resolve_size(btf, (uint32_t)id);
	struct type_shape found = { .id = id, .size = size > 0 ? (uint64_t)size : 0 };

	if (btf_is_array(type)) {
		found.kind = KIND_ARRAY;
		found.inner = btf_array(type)->type;
		found.length = btf_array(type)->nelems;
	} else if (btf_is_composite(type)) {
		found.kind = KIND_COMPOSITE;
	} else if (btf_is_fwd(type)) {
		found.kind = KIND_DECLARED;
		found.name = btf__name_by_offset(btf, type->name_off);
	} else if (btf_is_ptr(type) || btf_is_func_proto(type)) {
		found.kind = btf_is_ptr(type) ? KIND_POINTER : KIND_OTHER;
		found.inner = type->type;
	}
	return found;
}

static bool part(struct type_source *source, type_id whole, size_t index, struct type_part *part)
{
	const struct btf *btf = btf_of(source);
	const struct btf_type *type = btf__type_by_id(btf, (uint32_t)whole);

	if (index >= btf_vlen(type))
		return false;
	if (btf_is_func_proto(type))
		*part = (struct type_part){
			.name = btf__name_by_offset(btf, btf_params(type)[index].name_off),
			.type = btf_params(type)[index].type,
		};
	else
		*part = (struct type_part){
			.name = btf__name_by_offset(btf, btf_members(type)[index].name_off),
			.type = btf_members(type)[index].type,
			.offset = btf_member_bit_offset(type, (uint32_t)index) / 8,
			.is_bit_field = btf_member_bitfield_size(type, (uint32_t)index),
		};
	return true;
}

static void free_types(struct type_source *source)
{
	struct btf_types *types = container_of(source, struct btf_types, source);

	btf__free(types->btf);
	free(types);
}

struct type_source *btf_types_open(struct host_files host, const char *module,
				   struct type_source *vmlinux)
{
	struct btf *base = vmlinux ? container_of(vmlinux, struct btf_types, source)->btf : NULL;
	struct buf path = { 0 };

	libbpf_set_print(NULL);
	buf_addf(&path, "%s/sys/kernel/btf/%s", host.root, module);

	struct btf *btf = btf__parse_raw_split(buf_string(&path), base);

	buf_free(&path);
	if (libbpf_get_error(btf))
		return NULL;

	struct btf_types *types = xmalloc(sizeof(*types));

	*types = (struct btf_types){ { find, shape, part, free_types },
				     btf,
				     base ? btf__type_cnt(base) : 1 };
	return &types->source;
}

#else
#pragma GCC diagnostic ignored "-Wunused-parameter"

struct type_source *btf_types_open(struct host_files host, const char *module,
				   struct type_source *vmlinux)
{
	return NULL;
}
#endif
