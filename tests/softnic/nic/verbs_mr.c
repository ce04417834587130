/*
 * Memory regions. As in mlx5_ib, a freed key goes on a stack for its class of size, and the next
 * region of that class gets all 32 bits of it.
 */
#include <inttypes.h>

#include "dma.h"
#include "mkey.h"
#include "system.h"
#include "verbs.h"

enum { SMALLEST_CLASS = 4 };

struct spare_key {
	struct object object;
	uint32_t key, size_class;
};

/* The pages that the key has room for. */
static uint32_t size_class_of(uint64_t start, uint64_t length)
{
	return power_of_two(
		MAX(howmany(start % page_size() + length, page_size()), SMALLEST_CLASS));
}

static struct mkey *new_mkey(int context, uint32_t size_class)
{
	static uint8_t variant;
	struct spare_key *spare = object_first(SPARE_KEY);
	struct mkey *mkey;

	while (spare && spare->size_class != size_class)
		spare = object_next(spare);
	if (spare) {
		uint32_t key = spare->key;

		object_destroy(&spare->object);
		mkey = object_new_at(key >> VARIANT_BITS, MKEY, sizeof(*mkey), context);
		mkey->key = key;
	} else if ((mkey = object_new(MKEY, sizeof(*mkey), context))) {
		mkey->key = mkey->object.number << VARIANT_BITS | ++variant;
	}
	return mkey;
}

int verbs_reg_mr(struct command *command)
{
	const struct ib_uverbs_reg_mr *in = command->in;
	struct ib_uverbs_reg_mr_resp *out = command->out;
	bool writable = in->access_flags & IBV_ACCESS_LOCAL_WRITE;
	struct mkey *mkey;
	int error;

	if (in->access_flags & IBV_ACCESS_ON_DEMAND)
		return EOPNOTSUPP;
	if (!writable && (in->access_flags & (IBV_ACCESS_REMOTE_WRITE | IBV_ACCESS_REMOTE_ATOMIC)))
		return EINVAL;
	error = dma_fault_in(in->start, in->length, writable);
	if (error)
		return error;
	mkey = new_mkey(command->context, size_class_of(in->start, in->length));
	if (!mkey)
		return ENOMEM;
	if (!object_hold(&mkey->object, PD, in->pd_handle))
		return object_abandon(&mkey->object);
	mkey->pd = in->pd_handle;
	mkey->access = in->access_flags;
	mkey->start = in->hca_va;
	mkey->length = in->length;
	mkey->host = in->start;
	out->mr_handle = mkey->object.number;
	out->lkey = out->rkey = mkey->key;
	trace("key %#x is %#" PRIx64 "+%" PRIu64, mkey->key, mkey->start, mkey->length);
	return 0;
}

int verbs_dereg_mr(struct command *command)
{
	const struct ib_uverbs_dereg_mr *in = command->in;
	struct mkey *mkey = object_of(command->context, MKEY, in->mr_handle);
	struct spare_key *spare;
	uint32_t key, size_class;

	if (!mkey)
		return EINVAL;
	key = mkey->key;
	size_class = size_class_of(mkey->host, mkey->length);
	object_destroy(&mkey->object);
	spare = object_new_at(in->mr_handle, SPARE_KEY, sizeof(*spare), NO_CONTEXT);
	spare->key = key;
	spare->size_class = size_class;
	return 0;
}
