#include "capture/host/process.h"

#include <linux/capability.h>
#include <stdio.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "capture/host/process_stat.h"

/* The kernel gives its first namespaces fixed numbers. */
#define HOST_PIDS "pid:[4026531836]"
#define HOST_USERS "user:[4026531837]"

static const struct host_files this_host = { "" };

/* What follows `label` in the first line that has it; empty if none does. */
static struct host_text read_after(int32_t pid, const char *name, const char *label)
{
	struct host_text found = { "" };
	char path[64], *line = NULL;
	size_t size = 0;

	snprintf(path, sizeof(path), "/proc/%d/%s", pid, name);

	FILE *file = fopen(path, "re");

	while (file && !*found.text && getline(&line, &size, file) > 0) {
		if (strncmp(line, label, strlen(label)) != 0)
			continue;

		const char *value = line + strlen(label);

		value += strspn(value, " \t");
		snprintf(found.text, sizeof(found.text), "%.*s", (int)strcspn(value, "\n"), value);
	}
	free(line);
	if (file)
		fclose(file);
	return found;
}

/* With only version 1, the memory controller's is the one that job schedulers set. */
static struct host_text read_cgroup(int32_t pid)
{
	struct host_text unified = read_after(pid, "cgroup", "0::");
	char label[32];

	for (int hierarchy = 1; strlen(unified.text) <= 1 && hierarchy <= 16; hierarchy++) {
		snprintf(label, sizeof(label), "%d:memory:", hierarchy);

		struct host_text memory = read_after(pid, "cgroup", label);

		if (*memory.text)
			return memory;
	}
	return unified;
}

static bool may_pass_memlock(int32_t pid)
{
	uint64_t capabilities = strtoull(read_after(pid, "status", "CapEff:").text, NULL, 16);

	return capabilities >> CAP_IPC_LOCK & 1 &&
	       !strcmp(host_link_name(this_host, "/proc/%d/ns/user", pid).text, HOST_USERS);
}

bool process_read_profile(int32_t pid, struct process_profile *profile)
{
	profile->name = host_read(this_host, "/proc/%d/comm", pid);
	profile->cgroup = read_cgroup(pid);

	bool is_exempt = may_pass_memlock(pid);
	/* Last, so that it shows that the process was there for the others. */
	struct host_text limit = read_after(pid, "limits", "Max locked memory");

	profile->memlock = is_exempt || !is_digit(*limit.text) ? -1 : strtoll(limit.text, NULL, 10);
	return *limit.text;
}

static uint64_t time_suspended(void)
{
	struct timespec awake, all;

	clock_gettime(CLOCK_MONOTONIC, &awake);
	clock_gettime(CLOCK_BOOTTIME, &all);
	return (uint64_t)(all.tv_sec - awake.tv_sec) * NS_PER_S +
	       (uint64_t)(all.tv_nsec - awake.tv_nsec);
}

bool process_runs_since(int32_t pid, uint64_t time)
{
	/* A list is dated from before it was read, and so perhaps before a process on it began. */
	static const uint64_t slack = NS_PER_S;
	unsigned long fields[STAT_EXIT_CODE + 1];

	if (!process_read_stat(pid, fields))
		return false;
	/* The first thread is a zombie too while the others go on. */
	if (fields[STAT_STATE] == 'Z' && fields[STAT_THREADS] <= 1)
		return false;
	return fields[STAT_START_TIME] * (NS_PER_S / (uint64_t)sysconf(_SC_CLK_TCK)) <=
	       time + time_suspended() + slack;
}

int32_t process_of_thread(int32_t thread)
{
	return (int32_t)strtol(read_after(thread, "status", "Tgid:").text, NULL, 10);
}

uint64_t process_pending_signals(int32_t pid)
{
	return strtoull(read_after(pid, "status", "ShdPnd:").text, NULL, 16);
}

uint64_t self_pid_namespace(void)
{
	struct stat pids;

	return stat("/proc/self/ns/pid", &pids) ? 0 : pids.st_ino;
}

bool self_sees_host_pids(void)
{
	struct host_text own = host_link_name(this_host, "/proc/self/ns/pid");

	return !*own.text || !strcmp(own.text, HOST_PIDS);
}

bool self_program_path(char path[PATH_MAX])
{
	return realpath("/proc/self/exe", path);
}

struct host_text self_descriptor_path(int fd)
{
	struct host_text path;

	snprintf(path.text, sizeof(path.text), "/proc/%d/fd/%d", getpid(), fd);
	return path;
}
