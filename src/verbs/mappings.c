/* The system calls that take pages from a process. */
#include <stdarg.h>
#include <sys/mman.h>

#include "verbs/forks.h"
#include "verbs/notes.h"
#include "verbs/regions.h"
#include "verbs/registration.h"

/* Linux's numbers, which older headers lack. */
enum { REMAP_KEEPS_SOURCE = 4, ADVICE_DONTNEED_LOCKED = 24 };

static void dropped(uint64_t so_far, const void *start, size_t length, const char *how)
{
	if (so_far)
		pages_dropped(so_far, (uintptr_t)start, page_up((uintptr_t)start + length), how);
}

/* Returns what `dropped` needs. */
static uint64_t before_unmapping(const void *start, size_t length)
{
	uint64_t so_far = regions_so_far();

	if (so_far && length)
		pages_may_be_unmapped(so_far, (uintptr_t)start, page_up((uintptr_t)start + length));
	return so_far;
}

int hook_munmap(void *start, size_t length)
{
	uint64_t so_far = before_unmapping(start, length);
	int result = REAL(munmap)(start, length);

	if (result == 0)
		dropped(so_far, start, length, "munmap");
	return result;
}

static void *mapped(uint64_t so_far, void *result, size_t length, int flags)
{
	if (result != MAP_FAILED && (flags & MAP_FIXED))
		dropped(so_far, result, length, "mmap");
	return result;
}

void *hook_mmap(void *start, size_t length, int rights, int flags, int fd, long offset)
{
	uint64_t so_far = before_unmapping(start, flags & MAP_FIXED ? length : 0);

	return mapped(so_far, REAL(mmap)(start, length, rights, flags, fd, offset), length, flags);
}

void *hook_mmap64(void *start, size_t length, int rights, int flags, int fd, int64_t offset)
{
	uint64_t so_far = before_unmapping(start, flags & MAP_FIXED ? length : 0);

	return mapped(so_far, REAL(mmap64)(start, length, rights, flags, fd, offset), length,
		      flags);
}

void *hook_mremap(void *start, size_t length, size_t new_length, int flags, ...)
{
	uint64_t so_far = before_unmapping(start, length);
	void *target = NULL;

	if (flags & (MREMAP_FIXED | REMAP_KEEPS_SOURCE)) {
		va_list arguments;
		va_start(arguments, flags);
		target = va_arg(arguments, void *);
		va_end(arguments);
	}
	if (flags & MREMAP_FIXED)
		before_unmapping(target, new_length);
	store_relaxed(&has_remapped, true);
	void *result = REAL(mremap)(start, length, new_length, flags, target);
	if (result == MAP_FAILED)
		return result;
	size_t kept = result == start ? page_up(new_length) : 0;
	if (kept < length)
		dropped(so_far, (char *)start + kept, length - kept, "mremap");
	if (result != start && (flags & MREMAP_FIXED))
		dropped(so_far, result, new_length, "mremap");
	return result;
}

static bool open_maps(struct maps *maps, uintptr_t from)
{
	if (maps_open(maps, from, false))
		return true;
	note(NOTE_NO_MAPS);
	return false;
}

/* Where a mapping is shared, or is a file's and was not written, the same pages come back. */
static void drop_private_pages(uint64_t so_far, uintptr_t start, uintptr_t end, const char *how)
{
	KEEP_ERRNO;
	struct maps maps;
	struct mapping mapping;
	uintptr_t from = start, to = start;

	if (!regions_overlap(start, end))
		return;
	/* Pages that come back are still in the page cache, where mincore finds them. */
	if (regions_are_private(start, end) && pages_are_absent(start, end)) {
		private_pages_dropped(so_far, start, end, how);
		return;
	}
	if (!open_maps(&maps, start))
		return;
	while (maps_next(&maps, &mapping) && mapping.start < end) {
		if (mapping.shared || (mapping.inode && !mapping.writable))
			continue;
		if (mapping.start > to) {
			private_pages_dropped(so_far, from, to, how);
			from = mapping.start;
		}
		to = min_u64(mapping.end, end);
	}
	maps_close(&maps);
	private_pages_dropped(so_far, from, to, how);
}

int hook_madvise(void *start, size_t length, int advice)
{
	uint64_t so_far = regions_so_far();
	int result = REAL(madvise)(start, length, advice);

	if (result == 0 && advice == MADV_DONTFORK && registering)
		regions_are_withheld = true;
	if (result != 0 || !so_far)
		return result;
	uintptr_t from = (uintptr_t)start, to = page_up(from + length);
	if (advice == MADV_REMOVE)
		pages_punched(so_far, from, to, "madvise");
	else if (advice == MADV_DONTNEED || advice == ADVICE_DONTNEED_LOCKED)
		drop_private_pages(so_far, from, to, "madvise");
	/* Only private memory takes this. It is named apart, as the pages may go later, or never.
	 */
	else if (advice == MADV_FREE)
		private_pages_dropped(so_far, from, to, "MADV_FREE");
	return result;
}

/* A segment is several mappings once madvise or mprotect has split it. */
static uintptr_t segment_end(uintptr_t start)
{
	KEEP_ERRNO;
	struct maps maps;
	struct mapping mapping;
	uintptr_t end = start;
	uint64_t segment = 0;

	if (!open_maps(&maps, start))
		return end;
	while (maps_next(&maps, &mapping) && mapping.start <= end) {
		if (mapping.start == start)
			segment = mapping.inode;
		if (mapping.start == end && mapping.shared && mapping.inode == segment)
			end = mapping.end;
	}
	maps_close(&maps);
	return end;
}

int hook_shmdt(const void *start)
{
	uint64_t so_far = regions_so_far();
	uintptr_t end = so_far ? segment_end((uintptr_t)start) : 0;

	pages_may_be_unmapped(so_far, (uintptr_t)start, end);
	int result = REAL(shmdt)(start);
	if (result == 0)
		pages_dropped(so_far, (uintptr_t)start, end, "shmdt");
	return result;
}
