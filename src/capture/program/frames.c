#include "capture/program/frames.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/alloc.h"

struct module {
	char *path;
	int fd; /* -1 if there is no file, or once libdw has it */
	struct Dwfl *session;
	struct Dwfl_Module *contents;
};

#ifdef HAVE_LIBDW
#include <dwarf.h>
#include <elfutils/libdwfl.h>

enum { MAX_NESTING = 64 };

/* The functions that hold an address, the outermost first. */
struct scopes {
	Dwarf_Die items[MAX_NESTING];
	size_t count;
};

static void load(struct module *module)
{
	static const Dwfl_Callbacks callbacks = {
		.find_elf = dwfl_build_id_find_elf,
		.find_debuginfo = dwfl_standard_find_debuginfo,
		.section_address = dwfl_offline_section_address,
	};

	module->session = dwfl_begin(&callbacks);
	if (module->session) {
		module->contents = dwfl_report_elf(module->session, module->path, module->path,
						   module->fd, 0, true);
		dwfl_report_end(module->session, NULL, NULL);
	}
	if (!module->contents)
		close(module->fd);
	module->fd = -1;
}

static bool find_unit(Dwarf *dwarf, Dwarf_Addr address, Dwarf_Die *unit)
{
	if (dwarf_addrdie(dwarf, address, unit))
		return true;
	/* clang writes no table of addresses. */
	for (Dwarf_CU *at = NULL; !dwarf_get_units(dwarf, at, &at, NULL, NULL, unit, NULL);)
		if (dwarf_haspc(unit, address) > 0)
			return true;
	return false;
}

/* dwarf_getscopes() gives up on what link-time optimisation inlined across files. */
static bool find_scopes(Dwarf_Die *parent, Dwarf_Addr address, struct scopes *scopes, int depth)
{
	Dwarf_Die die;

	if (depth >= MAX_NESTING || dwarf_child(parent, &die))
		return false;
	do {
		int tag = dwarf_tag(&die);

		if (tag == DW_TAG_namespace && find_scopes(&die, address, scopes, depth + 1))
			return true;
		if (dwarf_haspc(&die, address) <= 0)
			continue;
		if (tag == DW_TAG_subprogram || tag == DW_TAG_inlined_subroutine)
			scopes->items[scopes->count++] = die;
		find_scopes(&die, address, scopes, depth + 1);
		return true;
	} while (!dwarf_siblingof(&die, &die));
	return false;
}

static const char *or_empty(const char *text)
{
	return text ? text : "";
}

static void move_to_call(Dwarf_Die *unit, Dwarf_Die *inlined, struct named_frame *frame)
{
	Dwarf_Attribute attribute;
	Dwarf_Word file, line = 0;
	Dwarf_Files *files;

	dwarf_formudata(dwarf_attr(inlined, DW_AT_call_line, &attribute), &line);
	frame->line = (int)line;
	frame->file = "";
	if (!dwarf_formudata(dwarf_attr(inlined, DW_AT_call_file, &attribute), &file) &&
	    !dwarf_getsrcfiles(unit, &files, NULL))
		frame->file = or_empty(dwarf_filesrc(files, file, NULL, NULL));
}

static void name_from_symbols(Dwfl_Module *contents, Dwarf_Addr address, struct named_frame *frame)
{
	GElf_Off inside;
	GElf_Sym symbol;
	const char *name =
		dwfl_module_addrinfo(contents, address, &inside, &symbol, NULL, NULL, NULL);

	if (name && inside < symbol.st_size)
		frame->function = name;
}

/* Visits the inlined functions, and leaves `frame` at the one that holds them. */
static void describe(struct module *module, struct named_frame *frame, frame_visitor *visit,
		     void *context)
{
	Dwarf_Addr address = frame->offset - 1, bias; /* inside the call */
	struct scopes scopes = { .count = 0 };
	Dwarf_Die unit;

	if (module->fd >= 0)
		load(module);
	if (!module->contents)
		return;

	Dwarf *dwarf = dwfl_module_getdwarf(module->contents, &bias);

	if (dwarf && find_unit(dwarf, address - bias, &unit)) {
		Dwarf_Line *line = dwarf_getsrc_die(&unit, address - bias);

		if (line && !dwarf_lineno(line, &frame->line))
			frame->file = or_empty(dwarf_linesrc(line, NULL, NULL));
		find_scopes(&unit, address - bias, &scopes, 0);
	}
	while (scopes.count) {
		Dwarf_Die *scope = &scopes.items[--scopes.count];

		frame->function = or_empty(dwarf_diename(scope));
		if (!scopes.count || dwarf_tag(scope) != DW_TAG_inlined_subroutine)
			break;
		visit(context, frame);
		move_to_call(&unit, scope, frame);
	}
	if (!*frame->function)
		name_from_symbols(module->contents, address, frame);
}
#endif

struct module *modules_find(struct modules *modules, const char *path)
{
	struct stat file;
	bool exists = !stat(path, &file) && S_ISREG(file.st_mode);
	uint64_t name = hash_text(path), inode = exists ? file.st_ino : 0;
	struct module *module = map_get(&modules->by_file, name, inode);

	if (!module) {
		module = xmalloc(sizeof(*module));
		*module = (struct module){ .path = xstrdup(path),
					   .fd = exists ? open(path, O_RDONLY | O_CLOEXEC) : -1 };
		map_put(&modules->by_file, name, inode, module);
	}
	return module;
}

void module_resolve(struct module *module, uint64_t offset, frame_visitor *visit, void *context)
{
	struct named_frame frame = { offset, "", module->path, "", 0 };

#ifdef HAVE_LIBDW
	describe(module, &frame, visit, context);
#endif
	visit(context, &frame);
}

static void free_module(void *value)
{
	struct module *module = value;

#ifdef HAVE_LIBDW
	dwfl_end(module->session);
#endif
	if (module->fd >= 0)
		close(module->fd);
	free(module->path);
	free(module);
}

void modules_free(struct modules *modules)
{
	map_free(&modules->by_file, free_module);
}
