/* Usage: pins STEP...; a step is "NAME CACHE ADDR REFCOUNT", or "fork" to go on in a child. */
#include <rdmatrace/pincache.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

int main(int argc, char **argv)
{
	for (int i = 1; i < argc; i++) {
		char *at = argv[i], *step = strsep(&at, " ");

		if (!at) {
			if (fork())
				return wait(NULL) < 0;
			continue;
		}

		const void *cache = (void *)strtoul(at, &at, 0);
		uint64_t addr = strtoul(at, &at, 0);
		unsigned refcount = (unsigned)strtoul(at, &at, 0);

		if (!strcmp(step, "search"))
			trace_pincache_search(cache, addr, 100);
		if (!strcmp(step, "insert"))
			trace_pincache_insert(cache, addr, 100, refcount);
		if (!strcmp(step, "invalidate"))
			trace_pincache_invalidate(cache, addr, 100, refcount);
		if (!strcmp(step, "evict"))
			trace_pincache_evict(cache, addr, 100, refcount);
		if (!strcmp(step, "release"))
			trace_pincache_release(cache, addr, 100, refcount);
		if (!strcmp(step, "close"))
			trace_pincache_close(cache);
	}
	return 0;
}
