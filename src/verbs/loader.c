/*
 * dlsym and dlvsym, for programs that load libibverbs themselves.
 *
 * The loader resolves RTLD_NEXT and RTLD_DEFAULT from its return address, so a look-up that is not
 * about verbs must be passed on by a jump: this file is always optimised. Allocators and sanitizers
 * call dlsym before they work, so that path calls nothing else, not even strcmp.
 */
#include <dlfcn.h>
#include <link.h>

#include "verbs/real.h"

typedef void *dlsym_function(void *, const char *);
typedef void *dlvsym_function(void *, const char *, const char *);

static bool same(const char *a, const char *b)
{
	while (*a && *a == *b)
		a++, b++;
	return *a == *b;
}

static const void *dynamic_table(const struct link_map *library, ElfW(Sxword) tag)
{
	for (const ElfW(Dyn) *item = library->l_ld; item && item->d_tag != DT_NULL; item++) {
		if (item->d_tag != tag)
			continue;
		/* The loader relocates these only where the section is writable. */
		uintptr_t address = item->d_un.d_ptr;
		return (void *)(address < library->l_addr ? address + library->l_addr : address);
	}
	return NULL;
}

static void *defined_in(const struct link_map *library, const char *name)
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
		if (symbols[i].st_shndx != SHN_UNDEF && same(names + symbols[i].st_name, name))
			return (void *)(library->l_addr + symbols[i].st_value);
		if (chain[i - hashes->first_symbol] & 1)
			break;
	}
	return NULL;
}

/* RTLD_NEXT by hand: there is no dlsym to find dlsym with. */
static void *next_definition(void *_Atomic *known, const char *name)
{
	void *found = load_relaxed(known);
	bool past_us = false;

	if (found)
		return found;
	for (const struct link_map *at = _r_debug.r_map; at && !found; at = at->l_next) {
		if (past_us)
			found = defined_in(at, name);
		past_us |= at->l_ld == _DYNAMIC;
	}
	store_relaxed(known, found);
	return found;
}

static dlsym_function *next_dlsym(void)
{
	static void *_Atomic known;

	return (dlsym_function *)next_definition(&known, "dlsym");
}

static dlvsym_function *next_dlvsym(void)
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

/* Elsewhere a call into another library cannot be a jump. */
#if defined(__x86_64__) || defined(__aarch64__)

#define NAME_OF(name, ...) [SYMBOL_##name] = #name,
static const char *const hooked_names[] = { VERBS_HOOKS(NAME_OF) };

/* SYMBOL_COUNT if the look-up is none of our business. */
static enum symbol hooked(void *handle, const char *name)
{
	if (handle == RTLD_NEXT)
		return SYMBOL_COUNT;
	for (enum symbol symbol = 0; symbol < ARRAY_SIZE(hooked_names); symbol++)
		if (same(name, hooked_names[symbol]))
			return symbol;
	return SYMBOL_COUNT;
}

EXPORTED void *dlsym(void *handle, const char *name)
{
	enum symbol symbol = hooked(handle, name);

	if (symbol != SYMBOL_COUNT)
		return real_lookup_for_program(handle, symbol, NULL);
	return next_dlsym()(handle, name);
}

EXPORTED void *dlvsym(void *handle, const char *name, const char *version)
{
	enum symbol symbol = hooked(handle, name);

	if (symbol != SYMBOL_COUNT)
		return real_lookup_for_program(handle, symbol, version);
	return next_dlvsym()(handle, name, version);
}

#endif
