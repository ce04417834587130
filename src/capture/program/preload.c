#include "capture/program/preload.h"

#include <fcntl.h>
#include <limits.h>
#include <link.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/buf.h"
#include "capture/host/process.h"
#include "tracepoint/shared.h"

#define TRACER "librdmatrace-verbs.so"

static const char foreign[] = "the program is for another word size";

static bool find_tracer(char found[PATH_MAX])
{
	static const char *const folders[] = { ".", RDMATRACE_BIN_TO_LIB "/rdmatrace" };
	char own[PATH_MAX], path[2 * PATH_MAX];

	if (!self_program_path(own))
		return false;
	*strrchr(own, '/') = '\0';
	for (size_t i = 0; i < ARRAY_SIZE(folders); i++) {
		snprintf(path, sizeof(path), "%s/%s/" TRACER, own, folders[i]);
		if (realpath(path, found) && !access(found, R_OK))
			return true;
	}
	return false;
}

/* As execvp does. */
static bool find_program(const char *command, char path[PATH_MAX], struct stat *file)
{
	const char *folders = strchr(command, '/') ? "" : getenv("PATH");

	for (const char *at = folders ? folders : "/bin:/usr/bin";; at++) {
		int length = (int)strcspn(at, ":");

		snprintf(path, PATH_MAX, "%.*s%s%s", length, at, length ? "/" : "", command);
		if (!stat(path, file) && S_ISREG(file->st_mode) && !access(path, X_OK))
			return true;
		at += length;
		if (!*at)
			return false;
	}
}

bool is_the_program(const char *command, const char *path)
{
	char found[PATH_MAX];
	struct stat program, file;

	return find_program(command, found, &program) && !stat(path, &file) &&
	       program.st_dev == file.st_dev && program.st_ino == file.st_ino;
}

static bool gains_privileges(const char *path, const struct stat *file)
{
	return (file->st_mode & S_ISUID && file->st_uid != getuid()) ||
	       (file->st_mode & S_ISGID && file->st_gid != getgid()) ||
	       (getuid() && getxattr(path, "security.capability", NULL, 0) > 0);
}

static const char *judge_elf(int fd)
{
	ElfW(Ehdr) header;
	ElfW(Phdr) segment;

	if (read(fd, &header, sizeof(header)) != sizeof(header) ||
	    memcmp(header.e_ident, ELFMAG, SELFMAG) != 0)
		return NULL;
	if (header.e_ident[EI_CLASS] != (sizeof(long) == 8 ? ELFCLASS64 : ELFCLASS32))
		return foreign;
	for (size_t i = 0; i < header.e_phnum; i++)
		if (pread(fd, &segment, sizeof(segment),
			  (off_t)(header.e_phoff + i * sizeof(segment))) != sizeof(segment) ||
		    segment.p_type == PT_INTERP)
			return NULL;
	return "the program is linked statically";
}

static const char *judge_program(const char *command)
{
	char path[PATH_MAX];
	struct stat file;

	if (!find_program(command, path, &file))
		return NULL;
	if (gains_privileges(path, &file))
		return "the program is setuid, setgid or has capabilities, so nothing is preloaded";

	int fd = open(path, O_RDONLY | O_CLOEXEC);

	if (fd < 0)
		return NULL;

	const char *obstacle = judge_elf(fd);

	close(fd);
	return obstacle;
}

static void put_first(const char *variable, const char *item)
{
	const char *rest = getenv(variable);
	struct buf list = { 0 };

	buf_adds(&list, item);
	if (rest && *rest)
		buf_addf(&list, ":%s", rest);
	setenv(variable, buf_string(&list), 1);
	buf_free(&list);
}

const char *preload_tracer(const char *command)
{
	const char *obstacle = judge_program(command);
	char tracer[PATH_MAX];

	if (!find_tracer(tracer))
		return TRACER " was not found with rdmatrace";
	/* The loader would complain on the program's stderr. */
	if (obstacle == foreign)
		return obstacle;
	/* It splits its list at these. The descriptor stays open for as long as we run. */
	if (strpbrk(tracer, " :")) {
		int fd = open(tracer, O_RDONLY | O_CLOEXEC);

		snprintf(tracer, sizeof(tracer), "%s", self_descriptor_path(fd).text);
	}
	put_first("LD_PRELOAD", tracer);
	put_first("ASAN_OPTIONS", ASAN_AFTER_US);
	return obstacle;
}
