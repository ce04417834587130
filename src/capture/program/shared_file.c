#include "capture/program/shared_file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#define FILE_SIZE (UINT64_C(1) << (sizeof(long) == 8 ? 56 : 40)) /* sparse, and never reused */

enum { HANDED_FD = 1000 };

/* Out of the way of the program's own descriptors, and open across exec. */
static int create_file(uint64_t size)
{
	int low = memfd_create("rdmatrace", MFD_CLOEXEC), fd = -1;

	if (low < 0)
		return -1;
	for (int least = HANDED_FD; fd < 0 && least > STDERR_FILENO; least /= 2)
		fd = fcntl(low, F_DUPFD, least);
	close(low);
	if (fd >= 0 && ftruncate(fd, (off_t)size)) {
		close(fd);
		return -1;
	}
	return fd;
}

int shared_file_open(struct shared_file *file, struct error *error)
{
	struct rlimit limit = { RLIM_INFINITY, RLIM_INFINITY };
	struct stat status;
	char way[64];

	getrlimit(RLIMIT_FSIZE, &limit);
	*file = (struct shared_file){ .size = min_u64(FILE_SIZE, limit.rlim_cur),
				      .is_limited = limit.rlim_cur < FILE_SIZE };
	file->fd = create_file(file->size);
	if (file->fd < 0 || fstat(file->fd, &status) ||
	    !(file->session = shared_file_map(file, 0, sizeof(*file->session))))
		return error_errno(error, "cannot make memory to share with the program%s",
				   errno == EFBIG ? " within 'ulimit -f'" : "");
	file->session->version = SHARED_VERSION;
	file->session->file_size = file->size;
	file->session->next_offset = round_up(sizeof(*file->session), BLOCK_ALIGNMENT);
	snprintf(way, sizeof(way), "%d:%d:%llu", getpid(), file->fd,
		 (unsigned long long)status.st_ino);
	setenv(SESSION_VARIABLE, way, 1);
	return 0;
}

void shared_file_close(struct shared_file *file)
{
	if (file->session)
		munmap(file->session, sizeof(*file->session));
	if (file->fd >= 0)
		close(file->fd);
}

void *shared_file_map(const struct shared_file *file, uint64_t offset, uint64_t size)
{
	if (offset > file->size || size > file->size - offset) {
		errno = EFBIG;
		return NULL;
	}

	void *memory =
		mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, file->fd, (off_t)offset);

	return memory == MAP_FAILED ? NULL : memory;
}

void shared_file_discard(const struct shared_file *file, const struct shared_area *area)
{
	fallocate(file->fd, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, (off_t)area->offset,
		  (off_t)round_up(area->size, BLOCK_ALIGNMENT));
}

bool shared_file_is_held(const struct shared_file *file, uint32_t member)
{
	struct flock lock = { .l_type = F_WRLCK, .l_start = member, .l_len = 1 };

	return fcntl(file->fd, F_OFD_GETLK, &lock) || lock.l_type != F_UNLCK;
}

uint64_t shared_file_tally(const struct shared_file *file, const struct shared_area *area)
{
	uint64_t count;
	ssize_t got = pread(file->fd, &count, sizeof(count), (off_t)(area->offset + TALLY_OFFSET));

	return got == sizeof(count) ? count : 0;
}
