// SPDX-License-Identifier: GPL-2.0
/* A client of the real hfi1 pin cache, which needs no hfi1 device. It pins no pages. */
#include <linux/kprobes.h>
#include <linux/kref.h>
#include <linux/version.h>

#include "steps.h"

/* hfi1's types are private: these places come from the module's BTF. */
#if LINUX_VERSION_CODE >= KERNEL_VERSION(6, 12, 0)
enum { LOCK_OFFSET = 56, FILTER_SLOT = 0, REMOVE_SLOT = 1, EVICT_SLOT = 2 };
#else
enum { LOCK_OFFSET = 80, FILTER_SLOT = 0, REMOVE_SLOT = 2, EVICT_SLOT = 4 };
#endif

struct node {
	unsigned long address, length;
	char private_to_hfi1[56];
	struct kref references;
	u64 evicted, released;
};
static_assert(offsetof(struct node, references) == 72);

static struct {
	int (*open)(void *argument, void *callbacks, struct workqueue_struct *queue, void **cache);
	void (*close)(void *cache);
	int (*insert)(void *cache, struct node *node);
	struct node *(*find)(void *cache, unsigned long address, unsigned long length);
	void (*evict)(void *cache, void *argument);
	void (*release)(struct kref *references);
} hfi1;

static struct workqueue_struct *queue;
static void *cache;
static struct node nodes[32];
static unsigned int node_count;

static bool starts_at(struct node *node, unsigned long address, unsigned long length)
{
	return node->address == address;
}

static void on_release(void *argument, struct node *node)
{
	node->released = true;
}

static int on_evict(void *argument, struct node *node, u64 *left, bool *stop)
{
	node->evicted = true;
	*stop = !--*left;
	return 1;
}

/* open: the cache follows the memory of the calling process. */
static int open_cache(const u64 *arguments)
{
	static void *callbacks[5] = {
		[FILTER_SLOT] = starts_at, [REMOVE_SLOT] = on_release, [EVICT_SLOT] = on_evict
	};

	if (cache)
		return -EBUSY;
	memset(nodes, 0, sizeof(nodes));
	node_count = 0;
	return hfi1.open(NULL, callbacks, queue, &cache);
}

/* get ADDRESS LENGTH: takes a reference, inserting after a miss. Nodes are numbered from 0. */
static int get_node(const u64 *arguments)
{
	struct node *node;

	if (!cache || node_count == ARRAY_SIZE(nodes))
		return -ENOSPC;
	spin_lock_irq(cache + LOCK_OFFSET);
	node = hfi1.find(cache, arguments[0], arguments[1]);
	if (node)
		kref_get(&node->references);
	spin_unlock_irq(cache + LOCK_OFFSET);
	tell("lookup", "\"hit\": %d", !!node);
	if (node)
		return 0;
	node = &nodes[node_count++];
	node->address = arguments[0];
	node->length = arguments[1];
	kref_init(&node->references); /* the cache's */
	kref_get(&node->references);  /* the caller's */
	return hfi1.insert(cache, node);
}

/* put NODE */
static int put_node(const u64 *arguments)
{
	if (!cache || arguments[0] >= node_count)
		return -ENOENT;
	kref_put(&nodes[arguments[0]].references, hfi1.release);
	flush_workqueue(queue);
	return 0;
}

/* evict COUNT */
static int evict_nodes(const u64 *arguments)
{
	u64 left = arguments[0];

	if (!cache)
		return -ENOENT;
	hfi1.evict(cache, &left);
	return 0;
}

/* close */
static int close_cache(const u64 *arguments)
{
	if (!cache)
		return -ENOENT;
	flush_workqueue(queue);
	hfi1.close(cache);
	cache = NULL;
	for (struct node *node = nodes; node < nodes + node_count; node++)
		tell("node",
		     "\"addr\": \"0x%lx\", \"len\": %lu, \"evicted\": %llu, \"released\": %llu",
		     node->address, node->length, node->evicted, node->released);
	return 0;
}

static const struct step steps[] = {
	{ "open", open_cache },	  { "get", get_node },	    { "put", put_node },
	{ "evict", evict_nodes }, { "close", close_cache }, {},
};

/* The cache's functions are not exported, but a probe finds them. */
static void *address_of(const char *name)
{
	struct kprobe probe = { .symbol_name = name, .flags = KPROBE_FLAG_DISABLED };

	if (register_kprobe(&probe)) {
		pr_err("lab_hfi1: found no %s\n", name);
		return NULL;
	}
	unregister_kprobe(&probe);
	return probe.addr;
}

static int __init start(void)
{
	hfi1.open = address_of("hfi1_mmu_rb_register");
	hfi1.close = address_of("hfi1_mmu_rb_unregister");
	hfi1.insert = address_of("hfi1_mmu_rb_insert");
	hfi1.find = address_of("hfi1_mmu_rb_get_first");
	hfi1.evict = address_of("hfi1_mmu_rb_evict");
	hfi1.release = address_of("hfi1_mmu_rb_release");
	if (!hfi1.open || !hfi1.close || !hfi1.insert || !hfi1.find || !hfi1.evict || !hfi1.release)
		return -ENOENT;
	queue = alloc_workqueue("lab_hfi1", 0, 0);
	return queue ? offer_steps(KBUILD_MODNAME, steps) : -ENOMEM;
}

module_init(start);
MODULE_LICENSE("GPL");
MODULE_DESCRIPTION("Drives the hfi1 pin cache with no device");
