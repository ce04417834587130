#include "job/sites.h"

#include "model/region/caller.h"

struct share {
	struct site *site;
	uint32_t rank;
	uint64_t count;
};

struct index {
	struct sites *sites;
	struct map by_name, by_stack, shares;
};

static struct site *site_of(struct index *index, const struct call_stack *stack)
{
	struct site *site = map_get(&index->by_stack, (uintptr_t)stack, 0);
	const struct frame *frame = site ? NULL : call_stack_own_frame(stack);
	struct buf name = { 0 };

	if (!frame)
		return site;
	frame_describe(&name, frame);

	uint64_t hash = hash_bytes(name.data, name.length);

	site = map_get(&index->by_name, hash, 0);
	if (!site) {
		site = *vector_push(&index->sites->list) = xcalloc(1, sizeof(*site));
		site->name = xstrdup(buf_string(&name));
		map_put(&index->by_name, hash, 0, site);
	}
	map_put(&index->by_stack, (uintptr_t)stack, 0, site);
	buf_free(&name);
	return site;
}

static void add_caller(struct index *index, const struct caller *caller)
{
	struct site *site = caller->stack ? site_of(index, caller->stack) : NULL;

	if (!site)
		return;
	site->count += caller->count;
	site->bytes += caller->bytes;
	site->time += caller->time;
	if (!site->stack || caller->time > site->stack_time) {
		site->stack = caller->stack;
		site->stack_time = caller->time;
	}
	if (!caller->place.has_rank)
		return;

	struct share *share = map_get(&index->shares, (uintptr_t)site, caller->place.rank);

	if (!share) {
		share = xmalloc(sizeof(*share));
		*share = (struct share){ site, caller->place.rank, 0 };
		map_put(&index->shares, (uintptr_t)site, share->rank, share);
		ranges_add(&site->ranks, share->rank);
	}
	share->count += caller->count;
}

static void rank_share(const struct share *share)
{
	struct site *site = share->site;

	site->second_count = max_u64(site->second_count, min_u64(site->top_count, share->count));
	if (share->count > site->top_count ||
	    (share->count == site->top_count && share->rank < site->top_rank)) {
		site->top_count = share->count;
		site->top_rank = share->rank;
	}
}

static int compare_sites(const void *left, const void *right)
{
	const struct site *a = *(struct site *const *)left, *b = *(struct site *const *)right;

	return a->time != b->time ? compare_u64(b->time, a->time) : strcmp(a->name, b->name);
}

void sites_gather(struct sites *sites, struct origin *const *origins, size_t count)
{
	struct index index = { .sites = sites };
	const struct caller *caller;
	const struct share *share;

	for (size_t i = 0; i < count; i++)
		map_for_each(caller, &caller_in(origins[i])->by_stack)
			add_caller(&index, caller);
	map_for_each(share, &index.shares)
		rank_share(share);
	vector_sort(&sites->list, compare_sites);
	map_free(&index.by_name, NULL);
	map_free(&index.by_stack, NULL);
	map_free(&index.shares, free);
}

void sites_free(struct sites *sites)
{
	for (size_t i = 0; i < sites->list.count; i++) {
		ranges_free(&sites->list.items[i]->ranks);
		free(sites->list.items[i]->name);
		free(sites->list.items[i]);
	}
	free(sites->list.items);
}
