/* The numbers in /proc/PID/stat. */
#pragma once

#include <stdbool.h>

/* By their places in proc(5). The state is its letter. */
enum stat_field {
	STAT_STATE = 3,
	STAT_FLAGS = 9,
	STAT_USER_TIME = 14,
	STAT_SYSTEM_TIME,
	STAT_THREADS = 20,
	STAT_START_TIME = 22,
	STAT_EXIT_CODE = 52
};

/* False if the process has gone. */
bool process_read_stat(int pid, unsigned long fields[STAT_EXIT_CODE + 1]);
