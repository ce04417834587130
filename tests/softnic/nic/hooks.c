/* The calls of libc through which libibverbs and UCX would reach the kernel's RDMA stack. */
/* With either, the headers would rename the functions that are defined here. */
#undef _FILE_OFFSET_BITS
#undef _FORTIFY_SOURCE

#include <fcntl.h>
#include <limits.h>
#include <linux/netlink.h>
#include <netinet/in.h>
#include <rdma/rdma_user_ioctl_cmds.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "engine.h"
#include "event.h"
#include "ioctl.h"

#define HOOK __attribute__((visibility("default")))
#define ALSO(name, hook) __asm__(".globl " #name "\n.set " #name ", " #hook)

/*
 * The device file is /dev/zero: it is a character device, as callers check, and mapping it gives
 * plain memory for a UAR page. libibverbs obeys SYSFS_PATH by itself, but UCX does not.
 */
static const char *redirect(const char *path, char room[PATH_MAX])
{
	static const char class[] = "/sys/class/infiniband";
	const char *volatile given = path, *root; /* Callers do pass NULL. */

	if (!given)
		return path;
	if (!strcmp(path, "/dev/infiniband/uverbs0"))
		return "/dev/zero";
	if (strncmp(path, class, strlen(class)) != 0 || !(root = getenv("SYSFS_PATH")))
		return path;
	snprintf(room, PATH_MAX, "%s%s", root, path + strlen("/sys"));
	return room;
}

HOOK int open(const char *path, int flags, ...)
{
	char room[PATH_MAX];
	va_list arguments;
	mode_t mode = 0;

	if ((flags & O_CREAT) || (flags & O_TMPFILE) == O_TMPFILE) {
		va_start(arguments, flags);
		mode = va_arg(arguments, mode_t);
		va_end(arguments);
	}
	return openat(AT_FDCWD, redirect(path, room), flags, mode);
}
ALSO(open64, open);
ALSO(__open_2, open);
ALSO(__open64_2, open);

HOOK int stat(const char *path, struct stat *status)
{
	char room[PATH_MAX];

	return fstatat(AT_FDCWD, redirect(path, room), status, 0);
}
ALSO(stat64, stat);

/* This is stat() in programs that were built for a glibc before 2.33. */
HOOK int __xstat(int version, const char *path, struct stat *status)
{
	(void)version;
	return stat(path, status);
}
ALSO(__xstat64, __xstat);

HOOK int access(const char *path, int mode)
{
	char room[PATH_MAX];

	return faccessat(AT_FDCWD, redirect(path, room), mode, 0);
}

/* Where the host has RDMA netlink, libibverbs would list the host's devices instead of ours. */
HOOK int socket(int domain, int type, int protocol)
{
	if (domain == AF_NETLINK && protocol == NETLINK_RDMA) {
		errno = EPROTONOSUPPORT;
		return -1;
	}
	return (int)syscall(SYS_socket, domain, type, protocol);
}

/* An IPv6 socket that also takes IPv4 is still reached at 127.0.0.1. */
static struct in6_addr loopback_of(int fd)
{
	static const struct in6_addr mapped = { .s6_addr = { [10] = 0xff, 0xff, 127, 0, 0, 1 } };
	socklen_t size = sizeof(int);
	int is_only_six = 0;

	getsockopt(fd, IPPROTO_IPV6, IPV6_V6ONLY, &is_only_six, &size);
	return is_only_six ? in6addr_loopback : mapped;
}

/* perftest and the pingpong programs listen on every interface, but a fabric ends at this host. */
HOOK int bind(int fd, __CONST_SOCKADDR_ARG given, socklen_t size)
{
	const void *address = given.__sockaddr__;
	struct sockaddr_in four;
	struct sockaddr_in6 six;

	if (address && size == sizeof(four) && given.__sockaddr__->sa_family == AF_INET) {
		address = memcpy(&four, address, size);
		if (four.sin_addr.s_addr == INADDR_ANY)
			four.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
	} else if (address && size == sizeof(six) && given.__sockaddr__->sa_family == AF_INET6) {
		address = memcpy(&six, address, size);
		if (IN6_IS_ADDR_UNSPECIFIED(&six.sin6_addr))
			six.sin6_addr = loopback_of(fd);
	}
	return (int)syscall(SYS_bind, fd, address, size);
}

HOOK int ioctl(int fd, unsigned long request, ...)
{
	int error, old_errno = errno;
	va_list arguments;
	void *argument;

	va_start(arguments, request);
	argument = va_arg(arguments, void *);
	va_end(arguments);
	if ((uint32_t)request != RDMA_VERBS_IOCTL)
		return (int)syscall(SYS_ioctl, fd, request, argument);
	engine_lock();
	error = ioctl_serve(fd, argument);
	engine_unlock();
	errno = error ? error : old_errno;
	return error ? -1 : 0;
}

/* Ours are the device file and the sockets that carry events. */
static bool may_be_ours(int fd)
{
	struct stat status;

	return engine_is_ours() && !fstat(fd, &status) &&
	       (S_ISCHR(status.st_mode) || S_ISSOCK(status.st_mode));
}

HOOK int close(int fd)
{
	if (may_be_ours(fd)) {
		engine_lock();
		object_destroy((struct object *)channel_at(fd));
		objects_close(fd);
		engine_unlock();
	}
	return (int)syscall(SYS_close, fd);
}
