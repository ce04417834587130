/* The tracer beside UCX's hooks, which may be linked directly, behind a library, or loaded late. */
#include <dlfcn.h>

#include "rig.h"

enum { LARGE = 8 << 20 };

static void both_hooks(struct rig *rig)
{
	void *user = dlopen("libucx_user.so", RTLD_NOW | RTLD_LOCAL);
	bool (*listen)(void) = (bool (*)(void))dlsym(user, "ucx_listen");
	bool (*watch)(const void *) = (bool (*)(const void *))dlsym(user, "ucx_watch");

	CHECK(listen && watch && listen());

	char *block = malloc(LARGE);

	watch(enrol(rig, block, LARGE)->addr);
	free(block);
	say("told_of_free", watch(rig->memory));
	munmap(rig->memory, PAGE);
	say("told_of_munmap", watch(NULL));
	post_send(rig->qp, 1, 0, sge_in(rig->mr, 0));
}

const struct test_case cases[] = { CASE(both_hooks), { 0 } };
