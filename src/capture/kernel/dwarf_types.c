/* Types from a module's debug information: in the module's own file, or in a debug package. */
#include "capture/kernel/type_source.h"

#ifdef HAVE_LIBDW
#include <dwarf.h>
#include <elfutils/libdwfl.h>

#include "base/map.h"

#define DEBUG_FOLDER "/usr/lib/debug"

/* The id is the last part of an ELF note whose name is "GNU". */
enum { NOTE_HEADER_SIZE = 16 };

struct dwarf_types {
	struct type_source source;
	Dwfl *session;
	Dwarf *dwarf;
	struct map definitions; /* by name, and whether it is a function */
};

static bool entry_of(struct type_source *source, type_id id, Dwarf_Die *entry)
{
	return id && dwarf_die_addr_die(container_of(source, struct dwarf_types, source)->dwarf,
					(void *)id, entry);
}

static type_id type_of(Dwarf_Die *entry)
{
	Dwarf_Attribute attribute;
	Dwarf_Die type;

	return dwarf_formref_die(dwarf_attr_integrate(entry, DW_AT_type, &attribute), &type)
		       ? (type_id)type.addr
		       : 0;
}

static type_id find(struct type_source *source, const char *name, bool is_function)
{
	return (type_id)map_get(&container_of(source, struct dwarf_types, source)->definitions,
				hash_text(name), is_function);
}

static void shape_array(Dwarf_Die *entry, struct type_shape *shape)
{
	Dwarf_Attribute attribute;
	Dwarf_Die range, next;
	Dwarf_Word bound;

	/* One entry stands for all dimensions, so its element would have the wrong size. */
	if (dwarf_child(entry, &range) || !dwarf_siblingof(&range, &next))
		return;
	shape->kind = KIND_ARRAY;
	if (!dwarf_formudata(dwarf_attr(&range, DW_AT_count, &attribute), &bound))
		shape->length = bound;
	else if (!dwarf_formudata(dwarf_attr(&range, DW_AT_upper_bound, &attribute), &bound))
		shape->length = bound + 1;
}

static struct type_shape shape(struct type_source *source, type_id id)
{
	Dwarf_Die entry;
	Dwarf_Word size;

	if (!entry_of(source, id, &entry) || dwarf_peel_type(&entry, &entry))
		return (struct type_shape){ 0 };

	struct type_shape found = { .id = (type_id)entry.addr,
				    .name = dwarf_diename(&entry),
				    .size = dwarf_aggregate_size(&entry, &size) ? 0 : size,
				    .inner = type_of(&entry) };
	int tag = dwarf_tag(&entry);

	if (tag == DW_TAG_pointer_type)
		found.kind = KIND_POINTER;
	else if (tag == DW_TAG_array_type)
		shape_array(&entry, &found);
	else if (tag == DW_TAG_structure_type || tag == DW_TAG_union_type)
		found.kind = found.name && dwarf_hasattr(&entry, DW_AT_declaration)
				     ? KIND_DECLARED
				     : KIND_COMPOSITE;
	return found;
}

static bool part(struct type_source *source, type_id whole, size_t index, struct type_part *part)
{
	Dwarf_Attribute place;
	Dwarf_Word offset = 0;
	Dwarf_Die entry;

	if (!entry_of(source, whole, &entry))
		return false;
	for (int end = dwarf_child(&entry, &entry); !end; end = dwarf_siblingof(&entry, &entry)) {
		int tag = dwarf_tag(&entry);

		if ((tag != DW_TAG_member && tag != DW_TAG_formal_parameter) || index--)
			continue;

		const char *name = dwarf_diename(&entry);
		/* A union's members have no place. */
		bool is_placed = !dwarf_attr(&entry, DW_AT_data_member_location, &place) ||
				 !dwarf_formudata(&place, &offset);

		*part = (struct type_part){ name ? name : "", type_of(&entry), offset,
					    !is_placed || dwarf_hasattr(&entry, DW_AT_bit_size) };
		return true;
	}
	return false;
}

static void free_types(struct type_source *source)
{
	struct dwarf_types *types = container_of(source, struct dwarf_types, source);

	dwfl_end(types->session);
	map_free(&types->definitions, NULL);
	free(types);
}

static void index_unit(struct dwarf_types *types, Dwarf_Die *unit)
{
	Dwarf_Die entry;

	for (int end = dwarf_child(unit, &entry); !end; end = dwarf_siblingof(&entry, &entry)) {
		int tag = dwarf_tag(&entry);

		/* A copy of an inlined function has no name of its own, and may lack parameters. */
		if ((tag != DW_TAG_subprogram && tag != DW_TAG_structure_type) ||
		    !dwarf_hasattr(&entry, DW_AT_name) || dwarf_hasattr(&entry, DW_AT_declaration))
			continue;

		const char *name = dwarf_diename(&entry);

		if (name)
			map_put(&types->definitions, hash_text(name), tag == DW_TAG_subprogram,
				entry.addr);
	}
}

static bool has_build_id(Dwfl_Module *module, struct span wanted)
{
	const unsigned char *id;
	GElf_Addr address;

	return dwfl_module_getelf(module, &address) &&
	       dwfl_module_build_id(module, &id, &address) == (int)wanted.length &&
	       !memcmp(id, wanted.text, wanted.length);
}

/* libdw's own search might ask a server. */
static int find_no_other_file(Dwfl_Module *module, void **data, const char *name, Dwarf_Addr base,
			      const char *file, const char *link, GElf_Word checksum, char **found)
{
	(void)module, (void)data, (void)name, (void)base;
	(void)file, (void)link, (void)checksum, (void)found;
	return -1;
}

PRINTF_LIKE(2, 3)
static struct type_source *open_file(struct span build_id, const char *format, ...)
{
	static const Dwfl_Callbacks callbacks = { .find_debuginfo = find_no_other_file,
						  .section_address = dwfl_offline_section_address };
	struct dwarf_types *types = xmalloc(sizeof(*types));
	struct buf path = { 0 };
	Dwarf_Addr bias;
	va_list args;

	va_start(args, format);
	buf_addv(&path, format, args);
	va_end(args);
	*types = (struct dwarf_types){ .source = { find, shape, part, free_types },
				       .session = dwfl_begin(&callbacks) };

	Dwfl_Module *module = dwfl_report_offline(types->session, "", buf_string(&path), -1);

	buf_free(&path);
	if (module && !dwfl_report_end(types->session, NULL, NULL) &&
	    has_build_id(module, build_id))
		types->dwarf = dwfl_module_getdwarf(module, &bias);
	for (Dwarf_Die *unit = NULL;
	     types->dwarf && (unit = dwfl_module_nextcu(module, unit, &bias));)
		index_unit(types, unit);
	if (types->definitions.count)
		return &types->source;
	free_types(&types->source);
	return NULL;
}

static struct type_source *open_by_build_id(struct host_files host, struct span id)
{
	struct buf name = { 0 };

	for (size_t i = 0; i < id.length; i++)
		buf_addf(&name, "%02x%s", (unsigned char)id.text[i], i ? "" : "/");

	struct type_source *source = open_file(id, "%s" DEBUG_FOLDER "/.build-id/%s.debug",
					       host.root, buf_string(&name));

	buf_free(&name);
	return source;
}

/* `file` is the path of the module in its kernel's folder, and may end in .ko.xz. */
static struct type_source *open_by_path(struct host_files host, struct span id, const char *release,
					const char *file)
{
	static const char *const endings[] = { ".ko.debug", ".ko" };
	struct type_source *source = NULL;
	int stem = (int)(strstr(basename(file), ".ko") - file);

	for (size_t i = 0; !source && i < ARRAY_SIZE(endings); i++)
		source = open_file(id, "%s" DEBUG_FOLDER "/lib/modules/%s/%.*s%s", host.root,
				   release, stem, file, endings[i]);
	return source ? source : open_file(id, "%s/lib/modules/%s/%s", host.root, release, file);
}

static struct type_source *open_by_name(struct host_files host, struct span id, const char *module)
{
	struct host_text release = host_read(host, "/proc/sys/kernel/osrelease");
	struct type_source *source = NULL;
	struct buf list = { 0 };

	host_read_all(host, &list, "/lib/modules/%s/modules.dep", release.text);
	for (char *rest = buf_string(&list), *line; !source && (line = strsep(&rest, "\n"));) {
		const char *path = strsep(&line, ":");
		struct span name = span_of(basename(path));

		if (name.length > strlen(module) && !strncmp(name.text, module, strlen(module)) &&
		    !strncmp(name.text + strlen(module), ".ko", 3))
			source = open_by_path(host, id, release.text, path);
	}
	buf_free(&list);
	return source;
}

struct type_source *dwarf_types_open(struct host_files host, const char *module)
{
	struct type_source *source = NULL;
	struct buf note = { 0 };

	host_read_all(host, &note, "/sys/module/%s/notes/.note.gnu.build-id", module);
	if (note.length > NOTE_HEADER_SIZE) {
		struct span id = { note.data + NOTE_HEADER_SIZE, note.length - NOTE_HEADER_SIZE };

		source = open_by_build_id(host, id);
		source = source ? source : open_by_name(host, id, module);
	}
	buf_free(&note);
	return source;
}

#else
#pragma GCC diagnostic ignored "-Wunused-parameter"

struct type_source *dwarf_types_open(struct host_files host, const char *module)
{
	return NULL;
}
#endif
