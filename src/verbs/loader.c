/*
 * dlsym and dlvsym. A program that loads libibverbs itself gets our hooks. One that asks for munmap
 * or its like gets what it would untraced, since it may be about to overwrite that function's code.
 *
 * The loader resolves RTLD_NEXT and RTLD_DEFAULT from its return address, so any other look-up must
 * be passed on by a jump: this file is always optimised.
 */
#include <dlfcn.h>

#include "tracepoint/runtime.h"
#include "verbs/modules.h"
#include "verbs/neighbours.h"
#include "verbs/real.h"

atomic_bool munmap_is_chained;

/* Elsewhere a call into another library cannot be a jump. */
#if defined(__x86_64__) || defined(__aarch64__)

#define NAME_OF(name, ...) [SYMBOL_##name] = #name,
static const char *const hooked_names[] = { VERBS_HOOKS(NAME_OF) MAPPING_HOOKS(NAME_OF) };

/* From the program, the next definition is ours. A hook of its own calls that, and may have it. */
static bool next_would_be_ours(enum symbol symbol, const void *caller)
{
	if (!is_defined_before_us(hooked_names[symbol]))
		return is_code_before_us(caller);
	if (symbol == SYMBOL_munmap)
		store_relaxed(&munmap_is_chained, true);
	return false;
}

/* SYMBOL_COUNT if the look-up is none of our business. */
static enum symbol hooked(void *handle, const char *name, const void *caller)
{
	for (enum symbol symbol = 0; symbol < ARRAY_SIZE(hooked_names); symbol++)
		if (hooked_names[symbol] && same_text(name, hooked_names[symbol]))
			return handle != RTLD_NEXT || next_would_be_ours(symbol, caller)
				       ? symbol
				       : SYMBOL_COUNT;
	return SYMBOL_COUNT;
}

static void *look_up(void *handle, enum symbol symbol, const char *version)
{
	const char *name = hooked_names[symbol];

	if (symbol < SYMBOL_free)
		return real_lookup_for_program(handle, symbol, version);
	void *found = loader_lookup(handle, name, version);
	return found == defined_in(own_module(), name) ? loader_lookup(RTLD_NEXT, name, version)
						       : found;
}

EXPORTED void *dlsym(void *handle, const char *name)
{
	enum symbol symbol = hooked(handle, name, __builtin_return_address(0));

	rdmatrace_library_arrived();
	if (symbol != SYMBOL_COUNT)
		return look_up(handle, symbol, NULL);
	return next_dlsym()(handle, name);
}

EXPORTED void *dlvsym(void *handle, const char *name, const char *version)
{
	enum symbol symbol = hooked(handle, name, __builtin_return_address(0));

	if (symbol != SYMBOL_COUNT)
		return look_up(handle, symbol, version);
	return next_dlvsym()(handle, name, version);
}

#endif
