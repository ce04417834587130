#include "base/lock.h"

#include <fcntl.h>
#include <stdint.h>

/* Far past the data, since on SMB a lock also bars access. */
static struct flock far_byte(short type)
{
	return (struct flock){ .l_type = type, .l_start = INT64_C(1) << 62, .l_len = 1 };
}

void lock_hold(int fd)
{
	struct flock range = far_byte(F_RDLCK);

	fcntl(fd, F_OFD_SETLK, &range);
}

enum lock_state lock_test(int fd)
{
	struct flock range = far_byte(F_WRLCK);

	if (fcntl(fd, F_OFD_GETLK, &range))
		return LOCK_UNSUPPORTED;
	return range.l_type == F_UNLCK ? LOCK_FREE : LOCK_HELD;
}
