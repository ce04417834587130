#include "verbs/real.h"

#include <dlfcn.h>
#include <limits.h>
#include <link.h>

#include "verbs/modules.h"

#define DESCRIBE(name, version, ...) [SYMBOL_##name] = { #name, version },
static const struct {
	const char *name, *version;
} symbols[] = { ALL_SYMBOLS(DESCRIBE) };

#define HOOK_OF(name, ...) [SYMBOL_##name] = (void *)hook_##name,
static void *const hooks[] = { VERBS_HOOKS(HOOK_OF) };

void *_Atomic real_functions[SYMBOL_COUNT];

struct search {
	const char *prefix;
	char path[PATH_MAX];
};

static int match_library(struct dl_phdr_info *library, size_t size, void *argument)
{
	struct search *search = argument;
	const char *file = basename(library->dlpi_name);
	size_t length = strlen(library->dlpi_name);

	(void)size;
	if (strncmp(file, search->prefix, strlen(search->prefix)) != 0 || length >= PATH_MAX)
		return 0;
	memcpy(search->path, library->dlpi_name, length + 1);
	return 1;
}

static const char *library_of(const char *version)
{
	if (version[0] == 'I')
		return "libibverbs";
	return version[0] == 'R' ? "librdmacm" : version[0] == 'M' ? "libmlx5" : "libefa";
}

/*
 * RTLD_NEXT misses a library that was loaded with RTLD_LOCAL. Python wheels rename their copies, so
 * only the start of the name counts. The handle stays open, as we keep addresses from it.
 */
static void *find_in_local_library(const char *name, const char *version)
{
	struct search search;

	search.prefix = library_of(version);
	if (!dl_iterate_phdr(match_library, &search))
		return NULL;
	void *library = dlopen(search.path, RTLD_LAZY | RTLD_NOLOAD);
	return library ? loader_lookup(library, name, version) : NULL;
}

void *real_find(enum symbol symbol)
{
	/* A look-up may call free, which may be what is being looked up. */
	static THREAD_LOCAL volatile bool finding_free;
	const char *name = symbols[symbol].name, *version = symbols[symbol].version;

	if (symbol == SYMBOL_free && finding_free)
		return NULL;
	KEEP_ERRNO;
	if (symbol == SYMBOL_free)
		finding_free = true;
	void *found = loader_lookup(RTLD_NEXT, name, NULL);
	if (symbol == SYMBOL_free)
		finding_free = false;
	if (!found && version) {
		found = find_in_local_library(name, version);
		dlerror();
	}
	store_relaxed(&real_functions[symbol], found);
	return found;
}

void *real_lookup_for_program(void *handle, enum symbol symbol, const char *version)
{
	void *real = real_address(symbol);
	/* Last, so that dlerror tells of this look-up. */
	void *found = loader_lookup(handle, symbols[symbol].name, version);

	/* A program that probes for a function must not find a hook with nothing behind it. */
	if (found == hooks[symbol] && !real)
		return loader_lookup(RTLD_NEXT, symbols[symbol].name, version);
	/* Anything else is an IBVERBS_1.0 twin, or is wanted by a wrapper that we call. */
	return found && found == real ? hooks[symbol] : found;
}

/* Now, because a look-up in the middle of the program's own would clear its dlerror. */
__attribute__((constructor)) static void find_libc(void)
{
	for (enum symbol symbol = SYMBOL_free; symbol < SYMBOL_COUNT; symbol++)
		real_address(symbol);
}
