/* The program in front of each file in libraries/. With LIBRARY, it loads that by dlopen. */
#include <dlfcn.h>
#include <stdio.h>

#include "rig/library.h"

int main(void)
{
#ifdef LIBRARY
	void *library = dlopen(LIBRARY, RTLD_NOW);
	__typeof__(library_run) *run = library ? dlsym(library, "library_run") : NULL;

	if (!run) {
		fprintf(stderr, "%s\n", dlerror());
		return 2;
	}
	return run();
#else
	return library_run();
#endif
}
