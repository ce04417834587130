#include "verbs/backing.h"

#include <fcntl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "verbs/lock.h"
#include "verbs/maps.h"
#include "verbs/notes.h"

_Atomic uint64_t open_enquiries;
static struct range *enquiries;

/* Far cheaper than a look at the mappings. */
static bool may_be_shared(uintptr_t page)
{
	enum { FILE_OR_SHARED_BIT = 61 };
	uint64_t entry = 0;
	int fd = (int)syscall(SYS_openat, AT_FDCWD, "/proc/self/pagemap", O_RDONLY | O_CLOEXEC);

	if (fd < 0)
		return true;
	if (lseek(fd, (off_t)(page / page_size() * sizeof(entry)), SEEK_SET) >= 0)
		syscall(SYS_read, fd, &entry, sizeof(entry));
	syscall(SYS_close, fd);
	return entry >> FILE_OR_SHARED_BIT & 1;
}

static struct backing backing_in(const struct mapping *mapping, uintptr_t page)
{
	if (page < mapping->start || !mapping->shared)
		return (struct backing){ .kind = BACKING_PRIVATE };
	bool is_anonymous = strcmp(mapping->path, "/dev/zero (deleted)") == 0;
	return (struct backing){ is_anonymous ? BACKING_ANONYMOUS : BACKING_FILE, mapping->inode,
				 mapping->offset + page - mapping->start };
}

struct backing backing_of(uintptr_t page)
{
	struct backing backing = { .kind = BACKING_UNKNOWN };
	struct maps maps;
	struct mapping mapping;

	if (!may_be_shared(page))
		return (struct backing){ .kind = BACKING_PRIVATE };
	if (!maps_open(&maps, page, false))
		return backing;
	if (maps_query(&maps, &mapping))
		backing = backing_in(&mapping, page);
	maps_close(&maps);
	return backing;
}

bool backing_is_mapped(struct backing backing)
{
	struct maps maps;
	struct mapping mapping;
	bool found = false;

	if (backing.kind == BACKING_UNKNOWN || !maps_open(&maps, 0, true)) {
		note(NOTE_NO_BACKING);
		return true;
	}
	while (!found && maps_next(&maps, &mapping))
		found = mapping.inode == backing.inode &&
			backing.offset - mapping.offset < mapping.end - mapping.start;
	maps_close(&maps);
	return found;
}

void enquiry_open(struct enquiry *enquiry, uintptr_t page, uint64_t serial, struct backing *answer)
{
	*enquiry = (struct enquiry){ .page = { .start = page, .end = page + 1 },
				     .answer = answer,
				     .serial = serial };
	enquiries = ranges_add(enquiries, &enquiry->page);
	open_enquiries++;
}

void enquiry_close(struct enquiry *enquiry)
{
	if (!enquiry->answer)
		return;
	enquiry->answer = NULL;
	enquiries = ranges_remove(enquiries, &enquiry->page);
	open_enquiries--;
}

struct reading {
	struct mapping mapping;
	uint64_t so_far;
	struct enquiry *answered;
};

static void answer(struct range *page, void *argument)
{
	struct enquiry *enquiry = container_of(page, struct enquiry, page);
	struct reading *reading = argument;

	/* A later region's mapping may be newer than the line that was read. */
	if (enquiry->serial > reading->so_far)
		return;
	*enquiry->answer = backing_in(&reading->mapping, page->start);
	enquiry->next_answered = reading->answered;
	reading->answered = enquiry;
}

/* Returns the page of the next enquiry after the mapping, or 0. */
static uintptr_t answer_within(struct reading *reading)
{
	tables_lock();
	ranges_visit(enquiries, reading->mapping.start, reading->mapping.end, answer, reading);
	for (; reading->answered; reading->answered = reading->answered->next_answered)
		enquiry_close(reading->answered);
	const struct range *next = ranges_first(enquiries, reading->mapping.end, UINTPTR_MAX);
	uintptr_t page = next ? next->start : 0;
	tables_unlock();
	return page;
}

void enquiries_answer(uint64_t so_far)
{
	KEEP_ERRNO;
	struct reading reading = { .so_far = so_far };
	struct maps maps;

	if (!maps_open(&maps, 0, false))
		return;
	while ((maps.from = answer_within(&reading)) && maps_read(&maps, &reading.mapping))
		continue;
	maps_close(&maps);
}

void enquiries_disown(void)
{
	enquiries = NULL;
	open_enquiries = 0;
}
