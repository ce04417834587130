#include "verbs/maps.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

/* PROCMAP_QUERY, of Linux 6.11, finds one mapping without printing all that come before it. */
struct query {
	uint64_t size, wanted, address;
	uint64_t start, end, rights, page_size, offset, inode;
	uint32_t major, minor, path_size, build_id_size;
	uint64_t path, build_id;
};

enum { QUERY_READABLE = 1, QUERY_WRITABLE = 2, QUERY_SHARED = 8, QUERY_OR_NEXT = 16 };
#define QUERY_MAPPING _IOWR('f', 17, struct query)

bool maps_query(struct maps *maps, struct mapping *mapping)
{
	struct query query = { .size = sizeof(query),
			       .wanted = QUERY_OR_NEXT | (maps->only_shared ? QUERY_SHARED : 0),
			       .address = maps->from,
			       .path_size = sizeof(maps->lines.line),
			       .path = (uintptr_t)maps->lines.line };

	maps->lines.line[0] = '\0';
	if (syscall(SYS_ioctl, maps->lines.fd, QUERY_MAPPING, &query) != 0) {
		maps->reads_text = errno != ENOENT;
		return false;
	}
	*mapping = (struct mapping){ .start = (uintptr_t)query.start,
				     .end = (uintptr_t)query.end,
				     .readable = query.rights & QUERY_READABLE,
				     .writable = query.rights & QUERY_WRITABLE,
				     .shared = query.rights & QUERY_SHARED,
				     .inode = query.inode,
				     .offset = query.offset,
				     .path = maps->lines.line };
	maps->from = mapping->end;
	return true;
}

static const char *next_column(const char *at)
{
	at += strcspn(at, " ");
	return at + strspn(at, " ");
}

/* A line is: START-END rwxp OFFSET DEVICE INODE PATH */
static bool read_mapping(struct lines *maps, struct mapping *mapping)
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

bool maps_open(struct maps *maps, uintptr_t from, bool only_shared)
{
	maps->from = from;
	maps->only_shared = only_shared;
	maps->reads_text = false;
	return lines_open(&maps->lines, "/proc/self/maps");
}

bool maps_read(struct maps *maps, struct mapping *mapping)
{
	while (read_mapping(&maps->lines, mapping)) {
		if (mapping->end > maps->from && (mapping->shared || !maps->only_shared)) {
			maps->from = mapping->end;
			return true;
		}
	}
	return false;
}

bool maps_next(struct maps *maps, struct mapping *mapping)
{
	if (!maps->reads_text && maps_query(maps, mapping))
		return true;
	return maps->reads_text && maps_read(maps, mapping);
}

void maps_close(struct maps *maps)
{
	lines_close(&maps->lines);
}
