#include "verbs/modules.h"

#include <dlfcn.h>
#include <stdint.h>

#include "verbs/lock.h"

static uintptr_t dynamic_value(const struct link_map *library, ElfW(Sxword) tag)
{
	for (const ElfW(Dyn) *item = library->l_ld; item && item->d_tag != DT_NULL; item++)
		if (item->d_tag == tag)
			return item->d_un.d_ptr;
	return 0;
}

static const void *dynamic_table(const struct link_map *library, ElfW(Sxword) tag)
{
	uintptr_t address = dynamic_value(library, tag);

	/* The loader relocates these only where the section is writable. */
	return (void *)(address && address < library->l_addr ? address + library->l_addr : address);
}

const struct link_map *own_module(void)
{
	const struct link_map *at = _r_debug.r_map;

	while (at && at->l_ld != _DYNAMIC)
		at = at->l_next;
	return at;
}

void *defined_in(const struct link_map *library, const char *name)
{
	const struct {
		uint32_t buckets, first_symbol, filter_words, filter_shift;
		ElfW(Addr) filter[];
	} *hashes = dynamic_table(library, DT_GNU_HASH);
	const ElfW(Sym) *symbols = dynamic_table(library, DT_SYMTAB);
	const char *names = dynamic_table(library, DT_STRTAB);
	uint32_t hash = 5381;

	if (!hashes || !hashes->buckets || !symbols || !names)
		return NULL;
	for (const char *c = name; *c; c++)
		hash = hash * 33 + (unsigned char)*c;
	const uint32_t *buckets = (const void *)(hashes->filter + hashes->filter_words);
	const uint32_t *chain = buckets + hashes->buckets;
	for (uint32_t i = buckets[hash % hashes->buckets]; i && i >= hashes->first_symbol; i++) {
		if (symbols[i].st_shndx != SHN_UNDEF && same_text(names + symbols[i].st_name, name))
			return (void *)(library->l_addr + symbols[i].st_value);
		if (chain[i - hashes->first_symbol] & 1)
			break;
	}
	return NULL;
}

bool module_mentions(const struct link_map *library, const char *name)
{
	const char *names = dynamic_table(library, DT_STRTAB);
	uintptr_t size = names ? dynamic_value(library, DT_STRSZ) : 0;

	for (uintptr_t at = 0; at < size; at++)
		if (same_text(names + at, name))
			return true;
	return false;
}

bool is_defined_before_us(const char *name)
{
	for (const struct link_map *at = _r_debug.r_map; at && at->l_ld != _DYNAMIC;
	     at = at->l_next)
		if (defined_in(at, name))
			return true;
	return false;
}

bool is_code_before_us(const void *address)
{
	struct link_map *module = NULL;
	Dl_info unused;

	dladdr1(address, &unused, (void **)&module, RTLD_DL_LINKMAP);
	for (const struct link_map *at = _r_debug.r_map; at && at->l_ld != _DYNAMIC;
	     at = at->l_next)
		if (at == module)
			return true;
	return false;
}

/* RTLD_NEXT by hand: there is no dlsym to find dlsym with. */
static void *next_definition(void *_Atomic *known, const char *name)
{
	void *found = load_relaxed(known);

	if (found)
		return found;
	for (const struct link_map *at = own_module(); at && !found && at->l_next; at = at->l_next)
		found = defined_in(at->l_next, name);
	store_relaxed(known, found);
	return found;
}

dlsym_function *next_dlsym(void)
{
	static void *_Atomic known;

	return (dlsym_function *)next_definition(&known, "dlsym");
}

dlvsym_function *next_dlvsym(void)
{
	static void *_Atomic known;

	return (dlvsym_function *)next_definition(&known, "dlvsym");
}

void *loader_lookup(void *handle, const char *name, const char *version)
{
	/* Volatile keeps this a call, so that the loader sees the tracer as the caller. */
	void *volatile found =
		version ? next_dlvsym()(handle, name, version) : next_dlsym()(handle, name);

	return found;
}
