/*
 * glibc's free makes its system calls out of a preloaded library's sight. So these hooks compare
 * the allocator's own bounds before and after, and ask the kernel where those are not proof enough.
 */
#include "verbs/heap.h"

#include <dlfcn.h>
#include <gnu/libc-version.h>
#include <link.h>
#include <stdlib.h>
#include <sys/uio.h>
#include <unistd.h>

#include "verbs/modules.h"
#include "verbs/notes.h"
#include "verbs/proc.h"
#include "verbs/regions.h"

/* What glibc keeps in front of a block, and at the start of each heap of a thread's arena. */
struct chunk {
	size_t padding, size;
};

struct arena_heap {
	void *arena, *previous;
	size_t size;
};

enum { CHUNK_MAPPED = 2, CHUNK_IN_ARENA = 4, CHUNK_FLAGS = 7, LARGEST_CACHED_CHUNK = 1040 };
#define ARENA_HEAP_ALIGNMENT ((uintptr_t)64 << 20)

extern void *__curbrk; /* sbrk(0), without a call that another library may have hooked. */

static atomic_bool chunks_known, arenas_known;

static bool is_glibcs(void *function)
{
	Dl_info found, libc;
	const ElfW(Sym) *symbol = NULL;

	if (!dladdr1(function, &found, (void **)&symbol, RTLD_DL_SYMENT) ||
	    !dladdr(gnu_get_libc_version(), &libc))
		return false;
	/* A program that is not position-independent has a stub for a function that it points to.
	 */
	return found.dli_fbase == libc.dli_fbase || (symbol && symbol->st_shndx == SHN_UNDEF);
}

void heap_inspect(void)
{
	static atomic_bool inspected;

	if (!inspected) {
		const char *tunables = getenv("GLIBC_TUNABLES");
		bool glibc = is_glibcs(loader_lookup(RTLD_DEFAULT, "malloc", NULL)) &&
			     is_glibcs(real_address(SYMBOL_free));
		arenas_known = sizeof(void *) == 8 && !(tunables && strstr(tunables, "hugetlb"));
		chunks_known = glibc;
		inspected = true;
	}
	if (!chunks_known)
		note(NOTE_OTHER_ALLOCATOR);
	else if (!arenas_known)
		note(NOTE_HUGE_ARENAS);
}

static uintptr_t program_break(void)
{
	return (uintptr_t)__atomic_load_n(&__curbrk, __ATOMIC_RELAXED);
}

static void check_break(uint64_t so_far, uintptr_t before, const char *how)
{
	uintptr_t after = program_break();

	if (unlikely(after < before))
		private_pages_dropped(so_far, page_up(after), page_up(before), how);
}

/* The mapping or heap that holds a block. */
struct home {
	enum { MAIN_HEAP, OWN_MAPPING, FIRST_ARENA_HEAP, LATER_ARENA_HEAP, UNWATCHED } kind;
	uintptr_t start, end;
};

static const struct chunk *chunk_of(uintptr_t block)
{
	return (const struct chunk *)block - 1;
}

static inline struct home home_of(uintptr_t block)
{
	const struct chunk *chunk = chunk_of(block);
	size_t word = chunk->size, size = word & ~(size_t)CHUNK_FLAGS;

	if (word & CHUNK_MAPPED)
		return (struct home){ OWN_MAPPING, (uintptr_t)chunk - chunk->padding,
				      (uintptr_t)chunk + size };
	if (!(word & CHUNK_IN_ARENA))
		return (struct home){ MAIN_HEAP, 0, program_break() };

	uintptr_t start = block & ~(ARENA_HEAP_ALIGNMENT - 1);
	const struct arena_heap *heap = (const void *)start;
	/* A later heap costs a system call to look at, which a small block is not worth. */
	if (!load_relaxed(&arenas_known) || !regions_may_be_in(start, start + 1) ||
	    (heap->previous && size <= LARGEST_CACHED_CHUNK))
		return (struct home){ UNWATCHED, 0, 0 };
	return (struct home){ heap->previous ? LATER_ARENA_HEAP : FIRST_ARENA_HEAP, start,
			      start + heap->size };
}

/* An arena unmaps any heap but its first once that is empty, so the kernel must do the reading. */
static uintptr_t later_heap_end(const struct home *home)
{
	KEEP_ERRNO;
	struct arena_heap heap;
	struct iovec to = { &heap, sizeof(heap) }, from = { (void *)home->start, sizeof(heap) };

	if (process_vm_readv(getpid(), &to, 1, &from, 1, 0) == sizeof(heap))
		return home->start + heap.size;
	return page_is_absent(home->start) ? home->start : home->end;
}

/* `survivor` is the block if it is still where it was, or else 0. */
static inline void check_home(uint64_t so_far, const struct home *home, uintptr_t survivor,
			      const char *how)
{
	uintptr_t end = home->end;

	if (home->kind == MAIN_HEAP)
		check_break(so_far, home->end, how);
	else if (home->kind == OWN_MAPPING)
		end = survivor ? home_of(survivor).end : home->start;
	else if (home->kind == FIRST_ARENA_HEAP)
		end = home->start + ((const struct arena_heap *)home->start)->size;
	else if (home->kind == LATER_ARENA_HEAP)
		end = later_heap_end(home);
	if (likely(end >= home->end) || !regions_overlap(end, home->end))
		return;
	KEEP_ERRNO;
	if (page_is_absent(page_up(end)))
		private_pages_dropped(so_far, page_up(end), page_up(home->end), how);
}

static uint64_t watching(const void *block)
{
	return block && load_relaxed(&chunks_known) ? regions_so_far() : 0;
}

void hook_free(void *block)
{
	free_function *real = REAL(free);
	uint64_t so_far = watching(block);

	if (unlikely(!real))
		return;
	if (!so_far) {
		real(block);
		return;
	}
	struct home home = home_of((uintptr_t)block);
	real(block);
	check_home(so_far, &home, 0, "free");
}

void *hook_realloc(void *block, size_t size)
{
	uint64_t so_far = watching(block);
	uintptr_t old = (uintptr_t)block;

	if (!so_far)
		return REAL(realloc)(block, size);
	struct home home = home_of(old);
	void *result = REAL(realloc)(block, size);
	if (result || !size)
		check_home(so_far, &home, (uintptr_t)result == old ? old : 0, "realloc");
	return result;
}

int hook_malloc_trim(size_t padding)
{
	uint64_t so_far = regions_so_far();
	uintptr_t before = program_break();
	int released = REAL(malloc_trim)(padding);

	if (so_far && released)
		note(NOTE_MALLOC_TRIM);
	check_break(so_far, before, "malloc_trim");
	return released;
}

int hook_brk(void *end)
{
	uint64_t so_far = regions_so_far();
	uintptr_t before = program_break();
	int result = REAL(brk)(end);

	check_break(so_far, before, "brk");
	return result;
}

void *hook_sbrk(intptr_t change)
{
	uint64_t so_far = regions_so_far();
	uintptr_t before = program_break();
	void *result = REAL(sbrk)(change);

	check_break(so_far, before, "sbrk");
	return result;
}
