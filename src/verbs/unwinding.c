#include "verbs/unwinding.h"

#include <dlfcn.h>
#include <pthread.h>
#include <signal.h>

#include "tracepoint/runtime.h"
#include "verbs/lock.h"
#include "verbs/modules.h"

enum { ROOM_TO_UNWIND = 16 << 10 };

static atomic_bool inspected, is_lock_free;

/* That takes glibc 2.35, and a libgcc that was built for it. conda's, for one, is not. */
void unwinder_inspect(void)
{
	if (atomic_exchange(&inspected, true) || !RDMATRACE_FINDS_MODULES_WITHOUT_LOCK)
		return;
	void *library = dlopen("libgcc_s.so.1", RTLD_LAZY | RTLD_NOLOAD);
	struct link_map *module;

	if (library && dlinfo(library, RTLD_DI_LINKMAP, &module) == 0)
		is_lock_free = module_mentions(module, "_dl_find_object");
}

/* A handler runs with its own signal blocked, unless it asked otherwise. */
static bool may_be_in_handler(void)
{
	sigset_t blocked;

	pthread_sigmask(SIG_BLOCK, NULL, &blocked);
	for (int signal = 1; signal < NSIG; signal++)
		if (sigismember(&blocked, signal) == 1)
			return true;
	return false;
}

bool stack_has_room(size_t bytes)
{
	stack_t alternate;

	return sigaltstack(NULL, &alternate) != 0 || !(alternate.ss_flags & SS_ONSTACK) ||
	       (uintptr_t)&alternate - (uintptr_t)alternate.ss_sp >= bytes;
}

uint64_t stack_in_any_context(void)
{
	KEEP_ERRNO;

	return stack_has_room(ROOM_TO_UNWIND) && (is_lock_free || !may_be_in_handler())
		       ? rdmatrace_stack()
		       : 0;
}
