#include "verbs/proc.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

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

static const char *next_column(const char *at)
{
	at += strcspn(at, " ");
	return at + strspn(at, " ");
}

/* A line is: START-END rwxp OFFSET DEVICE INODE PATH */
bool next_mapping(struct lines *maps, struct mapping *mapping)
{
	const char *line = lines_next(maps);
	char *dash;

	if (!line)
		return false;
	const char *rights = next_column(line);
	const char *inode = next_column(next_column(next_column(rights)));
	mapping->start = strtoul(line, &dash, 16);
	if (*dash != '-' || !*inode)
		return false;
	mapping->end = strtoul(dash + 1, NULL, 16);
	mapping->readable = rights[0] == 'r';
	mapping->writable = rights[1] == 'w';
	mapping->shared = rights[3] == 's';
	mapping->offset = strtoull(next_column(rights), NULL, 16);
	mapping->inode = strtoull(inode, NULL, 10);
	mapping->path = next_column(inode);
	return true;
}

uintptr_t page_size(void)
{
	return (uintptr_t)getpagesize();
}

/* Far cheaper than reading the list of mappings. */
static bool may_be_shared(uintptr_t page)
{
	enum { FILE_OR_SHARED_BIT = 61 };
	uint64_t entry = 0;
	int fd = (int)syscall(SYS_openat, AT_FDCWD, "/proc/self/pagemap", O_RDONLY | O_CLOEXEC);

	if (fd < 0)
		return false;
	if (lseek(fd, (off_t)(page / page_size() * sizeof(entry)), SEEK_SET) >= 0)
		syscall(SYS_read, fd, &entry, sizeof(entry));
	syscall(SYS_close, fd);
	return entry >> FILE_OR_SHARED_BIT & 1;
}

struct backing backing_of(uintptr_t page)
{
	struct backing backing = { 0 };
	struct lines maps;
	struct mapping mapping;

	if (!may_be_shared(page) || !lines_open(&maps, MAPS_FILE))
		return backing;
	while (next_mapping(&maps, &mapping) && mapping.start <= page)
		if (page < mapping.end && mapping.shared)
			backing = (struct backing){ mapping.inode,
						    mapping.offset + page - mapping.start };
	lines_close(&maps);
	return backing;
}

bool backing_is_mapped(struct backing backing)
{
	struct lines maps;
	struct mapping mapping;
	bool found = false;

	if (!backing.inode || !lines_open(&maps, MAPS_FILE))
		return false;
	while (!found && next_mapping(&maps, &mapping))
		found = mapping.shared && mapping.inode == backing.inode &&
			backing.offset - mapping.offset < mapping.end - mapping.start;
	lines_close(&maps);
	return found;
}

bool page_is_absent(uintptr_t address)
{
	unsigned char resident = 1;

	if (mincore((void *)page_down(address), 1, &resident) != 0)
		return errno == ENOMEM;
	return !(resident & 1);
}
