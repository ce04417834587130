/* What /proc says of a running process. process_end.h has what it says of a dying one. */
#pragma once

#include <limits.h>

#include "capture/host/host.h"

struct process_profile {
	struct host_text name;
	struct host_text cgroup;
	int64_t memlock; /* in bytes; -1 if it has no limit, or may pass it */
};

/* False if the process has gone. */
bool process_read_profile(int32_t pid, struct process_profile *profile);

/* Whether one that had this pid at that time, on CLOCK_MONOTONIC, is still running. */
bool process_runs_since(int32_t pid, uint64_t time);

/* 0 if the thread has gone. */
int32_t process_of_thread(int32_t thread);

/* Those sent to the process as a whole: bit 0 for signal 1, and so on. */
uint64_t process_pending_signals(int32_t pid);

/* The number of our own PID namespace; 0 if it is unknown. */
uint64_t self_pid_namespace(void);

/* Whether the process ids in the kernel's events are those of our /proc. */
bool self_sees_host_pids(void);

/* Where our own program is. */
bool self_program_path(char path[PATH_MAX]);

/* A path by which other processes can open a descriptor of ours. */
struct host_text self_descriptor_path(int fd);
