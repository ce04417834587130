#include "capture/kernel/kernel_types.h"

#include <unistd.h>

struct module_types {
	char *name;
	bool is_built_in;
	bool is_opened;
	bool is_from_dwarf;
	struct type_source *source; /* NULL if it has none */
};

struct kernel_types {
	struct host_files host;
	struct type_source *vmlinux; /* may be NULL */
	VECTOR(struct module_types) modules;
	struct buf symbols; /* kallsyms, once it is needed */
};

static bool is_rdmas(const char *name)
{
	static const char *const starts[] = { "ib_", "rdma_", "uverbs_", "rxe_" };

	for (size_t i = 0; i < ARRAY_SIZE(starts); i++)
		if (!strncmp(name, starts[i], strlen(starts[i])))
			return true;
	return false;
}

struct kernel_types *kernel_types_open(struct host_files host)
{
	struct kernel_types *types = xmalloc(sizeof(*types));
	struct host_names names = host_list(host, "/sys/module");

	*types = (struct kernel_types){ .host = host,
					.vmlinux = btf_types_open(host, "vmlinux", NULL) };
	for (size_t i = 0; i < names.count; i++)
		if (is_rdmas(names.items[i]))
			*vector_push(&types->modules) = (struct module_types){
				.name = xstrdup(names.items[i]),
				.is_built_in = host_access(host, F_OK, "/sys/module/%s/initstate",
							   names.items[i]),
			};
	host_names_free(&names);
	return types;
}

void kernel_types_free(struct kernel_types *types)
{
	for (size_t i = 0; i < types->modules.count; i++) {
		struct module_types *module = &types->modules.items[i];

		if (module->source)
			module->source->free(module->source);
		free(module->name);
	}
	if (types->vmlinux)
		types->vmlinux->free(types->vmlinux);
	free(types->modules.items);
	buf_free(&types->symbols);
	free(types);
}

bool kernel_types_cover(const struct kernel_types *types, const char *module)
{
	for (size_t i = 0; i < types->modules.count; i++)
		if (!strcmp(types->modules.items[i].name, module))
			return true;
	return false;
}

static struct type_source *source_of(const struct kernel_types *types, struct module_types *module)
{
	if (module->is_opened || module->is_built_in)
		return module->source;
	module->is_opened = true;
	if (types->vmlinux)
		module->source = btf_types_open(types->host, module->name, types->vmlinux);
	if (!module->source) {
		module->source = dwarf_types_open(types->host, module->name);
		module->is_from_dwarf = module->source;
	}
	return module->source;
}

static struct kernel_type find_in(struct type_source *source, const char *name, bool is_function)
{
	type_id id = source ? source->find(source, name, is_function) : 0;

	return (struct kernel_type){ id ? source : NULL, id };
}

/* Gives the module that defines it, or NULL. */
static const struct module_types *search_modules(struct kernel_types *types, const char *first,
						 const char *name, bool is_function,
						 struct kernel_type *found)
{
	for (int is_first = 1; is_first >= 0; is_first--) {
		for (size_t i = 0; i < types->modules.count; i++) {
			struct module_types *module = &types->modules.items[i];

			if ((strcmp(module->name, first) == 0) != is_first)
				continue;
			*found = find_in(source_of(types, module), name, is_function);
			if (found->source)
				return module;
		}
	}
	return NULL;
}

static bool has_all_types(const struct kernel_types *types)
{
	for (size_t i = 0; i < types->modules.count; i++)
		if (!types->modules.items[i].source && !types->modules.items[i].is_built_in)
			return false;
	return types->vmlinux;
}

/* "ffffffffc086b310 t name\t[module]" */
static struct kernel_function find_symbol(struct kernel_types *types, const char *name)
{
	struct kernel_function function = { 0 };
	size_t length = strlen(name);

	if (!types->symbols.data)
		host_read_all(types->host, &types->symbols, "/proc/kallsyms");

	const char *all = buf_string(&types->symbols);

	for (const char *at = all; !function.exists && (at = strstr(at, name)); at += length) {
		const char *rest = at + length;

		if (at - all < 2 || at[-1] != ' ' || (at[-2] | 0x20) != 't')
			continue;
		if (!strncmp(rest, "\t[", 2) && is_rdmas(rest + 2))
			memcpy(function.module.text, rest + 2,
			       min_u64(strcspn(rest + 2, "]"), sizeof(function.module.text) - 1));
		function.exists = *function.module.text || *rest == '\n';
	}
	return function;
}

struct kernel_function kernel_types_find_function(struct kernel_types *types, const char *module,
						  const char *name)
{
	struct kernel_function function = { .exists = true };
	const struct module_types *home = search_modules(types, module, name, true, &function.type);

	if (home) {
		strncat(function.module.text, home->name, sizeof(function.module.text) - 1);
		function.is_from_dwarf = home->is_from_dwarf;
		return function;
	}
	function.type = find_in(types->vmlinux, name, true);
	if (function.type.source)
		return function;
	/* The symbols are slow to read. */
	return has_all_types(types) ? (struct kernel_function){ 0 } : find_symbol(types, name);
}

struct kernel_type kernel_types_find_struct(struct kernel_types *types,
					    const struct kernel_function *user, const char *name)
{
	struct kernel_type found = find_in(user->type.source, name, false);

	if (found.source ||
	    (is_rdmas(name) && search_modules(types, user->module.text, name, false, &found)))
		return found;
	/* A vendor's stack has RDMA structs of its own, whatever vmlinux was built with. */
	return is_rdmas(name) && user->is_from_dwarf ? found : find_in(types->vmlinux, name, false);
}
