/*
 * Usage: without FEATURE,... COMMAND...
 * Runs COMMAND as on a file system that lacks some of: tmpfile, noreplace, locks, links,
 * folders.
 */
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#define LOW_WORD (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__ ? 4 : 0)

/* Fails the call where that argument, under the mask, has the value. */
static void refuse(unsigned call, unsigned argument, unsigned mask, unsigned value, unsigned error)
{
	struct sock_filter steps[] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, call, 0, 4),
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS,
			 offsetof(struct seccomp_data, args) + 8 * argument + LOW_WORD),
		BPF_STMT(BPF_ALU | BPF_AND | BPF_K, mask),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, value, 0, 1),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | error),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
	};
	struct sock_fprog filter = { sizeof(steps) / sizeof(steps[0]), steps };

	if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) ||
	    prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter)) {
		perror("seccomp");
		exit(125);
	}
}

int main(int argc, char **argv)
{
	if (argc < 3)
		return 125;
	if (strstr(argv[1], "tmpfile"))
		refuse(SYS_openat, 2, O_TMPFILE, O_TMPFILE, EOPNOTSUPP);
	if (strstr(argv[1], "noreplace"))
		refuse(SYS_renameat2, 4, RENAME_NOREPLACE, RENAME_NOREPLACE, EINVAL);
	if (strstr(argv[1], "locks")) {
		refuse(SYS_fcntl, 1, ~0U, F_OFD_SETLK, ENOLCK);
		refuse(SYS_fcntl, 1, ~0U, F_OFD_GETLK, ENOLCK);
	}
	if (strstr(argv[1], "links")) {
		refuse(SYS_linkat, 0, 0, 0, EPERM);
#ifdef SYS_link
		refuse(SYS_link, 0, 0, 0, EPERM);
#endif
	}
	if (strstr(argv[1], "folders")) {
		refuse(SYS_mount, 0, 0, 0, EPERM);
		refuse(SYS_mkdirat, 0, 0, 0, EPERM);
#ifdef SYS_mkdir
		refuse(SYS_mkdir, 0, 0, 0, EPERM);
#endif
	}
	execvp(argv[2], argv + 2);
	return 127;
}
