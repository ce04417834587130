/* A library that looks symbols up from where it stands. Preloaded, it is also another allocator. */
#include <dlfcn.h>
#include <signal.h>
#include <stdlib.h>

void __libc_free(void *block);

void free(void *block)
{
	__libc_free(block);
}

/* Volatile keeps these from becoming jumps, after which the loader would see their caller. */
void *look_up(void *handle, const char *name)
{
	void *volatile found = dlsym(handle, name);

	return found;
}

void *look_up_version(const char *name)
{
	void *volatile found = dlvsym(RTLD_NEXT, name, "IBVERBS_1.1");

	return found;
}

__attribute__((destructor)) static void crash_if_asked(void)
{
	if (getenv("PLUGIN_CRASHES"))
		raise(SIGKILL);
}
