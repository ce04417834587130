/* Programs that should load the tracer. Those that are left at the end did not. */
#include <sys/auxv.h>
#include <unistd.h>

#include "tracepoint/internal.h"

enum { UNKNOWN_PROCESS = -1, BEING_FILLED = -2 };

int rdmatrace_expect_program(const char *file, int pid)
{
	for (int i = 0; rdmatrace_start() && file && i < MAX_EXPECTED; i++) {
		struct shared_expected *entry = &rdmatrace_session->expected[i];
		int32_t free = 0;

		if (!atomic_compare_exchange_strong(&entry->pid, &free, BEING_FILLED))
			continue;
		strncpy(entry->name, basename(file), sizeof(entry->name) - 1);
		atomic_store(&entry->pid, pid ? pid : UNKNOWN_PROCESS);
		wake_run();
		return i;
	}
	return -1;
}

void rdmatrace_cancel_program(int ticket)
{
	if (ticket >= 0)
		atomic_store(&rdmatrace_session->expected[ticket].pid, 0);
}

static bool take_entry(int32_t pid, const char *name)
{
	for (int i = 0; i < MAX_EXPECTED; i++) {
		struct shared_expected *entry = &rdmatrace_session->expected[i];
		int32_t found = atomic_load(&entry->pid);

		if (found == pid &&
		    (!name || !strncmp(entry->name, name, sizeof(entry->name) - 1)) &&
		    atomic_compare_exchange_strong(&entry->pid, &found, 0))
			return true;
	}
	return false;
}

void rdmatrace_program_arrived(void)
{
	const char *file = (const char *)getauxval(AT_EXECFN);

	if (!rdmatrace_start())
		return;
	if (!take_entry(getpid(), NULL) && file)
		take_entry(UNKNOWN_PROCESS, basename(file));
	/* It may hold a runtime that knows no bell. */
	wake_run();
}

void rdmatrace_library_arrived(void)
{
	if (rdmatrace_session && has_mute_types(rdmatrace_session))
		wake_run();
}
