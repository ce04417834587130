#include "verbs/neighbours.h"

#include <dlfcn.h>

#include "verbs/modules.h"
#include "verbs/notes.h"
#include "verbs/real.h"

/* Whoever hooks any of them hooks munmap. */
static const unsigned char *_Atomic own_code;
static unsigned char first_bytes[8];
static void *_Atomic linked_to;
static atomic_bool is_shadowed;

__attribute__((constructor)) static void remember_code(void)
{
	const unsigned char *code = defined_in(own_module(), "munmap");

	if (code)
		memcpy(first_bytes, code, sizeof(first_bytes));
	own_code = code;
}

void neighbours_expect_unmaps(void)
{
	if (!linked_to) {
		is_shadowed = is_defined_before_us("munmap");
		linked_to = loader_lookup(RTLD_DEFAULT, "munmap", NULL);
	}
	neighbours_check();
}

void neighbours_check(void)
{
	/* This is read from our offset table, which is rewritten along with every other library's.
	 */
	void *volatile called = (void *)hook_munmap;
	const unsigned char *code = own_code;

	if (!linked_to)
		return;
	if (called != linked_to || (is_shadowed && !munmap_is_chained) ||
	    (code && memcmp(code, first_bytes, sizeof(first_bytes)) != 0))
		note(NOTE_DISPLACED);
}
