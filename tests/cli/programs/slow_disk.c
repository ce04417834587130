/* Preloaded, it stands in for a file system that takes a second to give a file its name. */
#define _GNU_SOURCE
#include <sys/syscall.h>
#include <unistd.h>

int linkat(int fromfd, const char *from, int tofd, const char *to, int flags)
{
	sleep(1);
	return (int)syscall(SYS_linkat, fromfd, from, tofd, to, flags);
}
