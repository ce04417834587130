#include "verbs/proc.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "verbs/lock.h"

bool lines_open(struct lines *lines, const char *path)
{
	lines->fd = (int)syscall(SYS_openat, AT_FDCWD, path, O_RDONLY | O_CLOEXEC);
	lines->at = lines->filled = 0;
	return lines->fd >= 0;
}

const char *lines_next(struct lines *lines)
{
	size_t length = 0;

	for (;;) {
		if (lines->at == lines->filled) {
			long got = syscall(SYS_read, lines->fd, lines->block, sizeof(lines->block));
			if (got <= 0 && !length)
				return NULL;
			if (got <= 0)
				break;
			lines->at = 0;
			lines->filled = (size_t)got;
		}
		char c = lines->block[lines->at++];
		if (c == '\n')
			break;
		if (length < sizeof(lines->line) - 1)
			lines->line[length++] = c;
	}
	lines->line[length] = '\0';
	return lines->line;
}

void lines_close(struct lines *lines)
{
	syscall(SYS_close, lines->fd);
}

bool read_number(const char *path, const char *label, int base, uint64_t *number)
{
	struct lines lines;
	const char *line;

	if (!lines_open(&lines, path))
		return false;
	while ((line = lines_next(&lines)) && strncmp(line, label, strlen(label)) != 0)
		continue;
	if (line)
		*number = strtoull(line + strlen(label), NULL, base);
	lines_close(&lines);
	return line != NULL;
}

uintptr_t page_size(void)
{
	return (uintptr_t)getpagesize();
}

bool page_is_absent(uintptr_t address)
{
	unsigned char resident = 1;

	if (mincore((void *)page_down(address), 1, &resident) != 0)
		return errno == ENOMEM;
	return !(resident & 1);
}

bool pages_are_absent(uintptr_t start, uintptr_t end)
{
	unsigned char resident[256];

	while (start < end) {
		size_t pages = (size_t)min_u64((end - start) / page_size(), sizeof(resident));

		if (mincore((void *)start, pages * page_size(), resident) != 0)
			return false;
		for (size_t i = 0; i < pages; i++)
			if (resident[i] & 1)
				return false;
		start += pages * page_size();
	}
	return true;
}

/* This call reads its eight bytes before it refuses the first argument, and changes nothing. */
static bool word_is_readable(uintptr_t address)
{
	return syscall(SYS_rt_sigprocmask, -1, address, NULL, sizeof(uint64_t)) == 0 ||
	       errno != EFAULT;
}

bool is_readable(const void *start, size_t size)
{
	KEEP_ERRNO;
	uintptr_t first = (uintptr_t)start, last = first + size - sizeof(uint64_t);

	return word_is_readable(first) && word_is_readable(last);
}

bool has_input(int fd)
{
	KEEP_ERRNO;
	struct pollfd wanted = { .fd = fd, .events = POLLIN };

	return syscall(SYS_ppoll, &wanted, 1, &(struct timespec){ 0 }, NULL, 0) != 0;
}
