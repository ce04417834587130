#include "memory.h"

#include <malloc.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/shm.h>

#include "dice.h"
#include "log.h"

enum { MAPPED_BLOCK = 128 << 10, PLOT_SIZE = 1 << 20, WRITABLE = PROT_READ | PROT_WRITE };

struct buffer buffers[BUFFERS];

/* Far from where the kernel puts mappings, so that no library's memory lands in a hole. */
static char *plot_of(const struct buffer *buffer)
{
	return (char *)0x200000000000 + (buffer - buffers) * PLOT_SIZE;
}

static char *attach_segment(char *place)
{
	int segment = shmget(IPC_PRIVATE, BUFFER_SIZE, 0600);

	MUST(shmat(segment, place, 0) == place && !shmctl(segment, IPC_RMID, NULL));
	return place;
}

void renew_buffer(struct buffer *buffer)
{
	char *plot = plot_of(buffer);

	if (buffer->kind == BLOCK)
		DO(free, buffer->start);
	CALL(munmap, plot, PLOT_SIZE);
	buffer->kind = roll(BUFFER_KINDS);
	if (buffer->kind == BLOCK) {
		/* Larger than any gap in the heap, so it is a mapping of its own. */
		buffer->start = malloc(16 * MAPPED_BLOCK);
	} else if (buffer->kind == SEGMENT) {
		buffer->start = attach_segment(plot);
	} else {
		int sharing = buffer->kind == SHARED ? MAP_SHARED : MAP_PRIVATE;

		buffer->start = MAP(mmap, plot, BUFFER_SIZE, WRITABLE,
				    sharing | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1, 0);
	}
	MUST(buffer->start && buffer->start != MAP_FAILED);
	memset(buffer->start, (int)roll(256), BUFFER_SIZE);
	buffer->intact = true;
}

void set_up_memory(void)
{
	mallopt(M_MMAP_THRESHOLD, MAPPED_BLOCK);
	mallopt(M_TRIM_THRESHOLD, 4 * MAPPED_BLOCK);
	for (size_t i = 0; i < BUFFERS; i++)
		renew_buffer(&buffers[i]);
}

static void disturb_block(struct buffer *buffer)
{
	if (!buffer->start || one_in(2)) {
		DO(free, buffer->start);
		buffer->start = NULL;
		return;
	}

	size_t size = one_in(3) ? SIZE_MAX / 4 : (size_t)ONE_OF(1, 32) * MAPPED_BLOCK;
	char *moved = MAKE(realloc, buffer->start, size);

	if (moved)
		buffer->start = moved;
}

static void remap(char *start, size_t length)
{
	size_t new_length = roll(BUFFER_PAGES + 2) * PAGE;
	char *elsewhere = start + PLOT_SIZE / 2, *result;

	if (one_in(2))
		result = MAP(mremap, start, length, new_length, 0);
	else if (one_in(2))
		result = MAP(mremap, start, length, new_length, MREMAP_MAYMOVE | MREMAP_FIXED,
			     elsewhere);
	else
		result = MAP(mremap, start, length, length,
			     MREMAP_MAYMOVE | MREMAP_FIXED | MREMAP_DONTUNMAP, elsewhere);
	detail("stayed=%d moved=%d", result == start, result == elsewhere);
}

static void disturb_mapping(const struct buffer *buffer)
{
	unsigned first = roll(BUFFER_PAGES);
	char *start = buffer->start + first * PAGE + one_in(3);
	size_t length = (1 + roll(BUFFER_PAGES - first)) * PAGE;
	int over = MAP_PRIVATE | MAP_ANONYMOUS | ONE_OF(MAP_FIXED, MAP_FIXED, MAP_FIXED_NOREPLACE);

	switch (buffer->kind == SEGMENT && one_in(2) ? 0 : roll(8)) {
	case 0:
		CALL(shmdt, buffer->start);
		break;
	case 1:
		CALL(munmap, start, length);
		break;
	case 2:
		MAP(mmap, start, length, ONE_OF(WRITABLE, PROT_READ), over, -1, 0);
		break;
	case 3:
		MAP(mmap64, start, length, WRITABLE, over, -1, 0);
		break;
	case 4:
	case 5:
		remap(start, length);
		break;
	default:
		CALL(madvise, start, length,
		     ONE_OF(MADV_DONTNEED, MADV_DONTNEED, MADV_FREE, MADV_REMOVE, MADV_DONTFORK,
			    -1));
	}
}

void disturb_buffer(struct buffer *buffer)
{
	buffer->intact = false;
	if (buffer->kind == BLOCK)
		disturb_block(buffer);
	else
		disturb_mapping(buffer);
}

void change_memory(void)
{
	struct buffer *buffer = &buffers[roll(POOL_BUFFERS)];

	if (!buffer->intact && one_in(2))
		renew_buffer(buffer);
	else
		disturb_buffer(buffer);
}
