#include "mkey.h"

#include <inttypes.h>

#include "device.h"
#include "dma.h"
#include "system.h"

static enum objection judge(const struct mkey *mkey, struct extent at, uint32_t pd, unsigned access)
{
	if (!mkey || mkey->key != at.key)
		return NO_SUCH_KEY;
	if (mkey->pd != pd)
		return OTHER_PD;
	if (access & ~mkey->access)
		return NO_PERMISSION;
	if (at.addr < mkey->start || at.length > mkey->length ||
	    at.addr - mkey->start > mkey->length - at.length)
		return OUT_OF_RANGE;
	return NO_OBJECTION;
}

struct extent extent_part(struct extent whole, uint64_t *offset, uint64_t size)
{
	uint64_t skipped = MIN(*offset, whole.length);

	*offset -= skipped;
	return (struct extent){ whole.key, whole.addr + skipped,
				MIN(whole.length - skipped, size) };
}

static enum objection walk(struct extent at, uint32_t pd, unsigned access, enum direction way,
			   char *data, unsigned depth)
{
	static const char *const reasons[] = { [NO_SUCH_KEY] = "no such key",
					       [OTHER_PD] = "another PD",
					       [NO_PERMISSION] = "no permission",
					       [OUT_OF_RANGE] = "out of range" };
	const struct mkey *mkey =
		depth > MAX_INDIRECTION ? NULL : object_find(MKEY, at.key >> VARIANT_BITS);
	enum objection objection;
	uint64_t offset;

	if (!at.length)
		return NO_OBJECTION;
	objection = judge(mkey, at, pd, access);
	if (objection) {
		trace("key %#x is refused for %#" PRIx64 "+%" PRIu64 ": %s", at.key, at.addr,
		      at.length, reasons[objection]);
		return objection;
	}
	offset = at.addr - mkey->start;
	if (!mkey->extents) {
		if (way == TO_MEMORY)
			dma_write(mkey->host + offset, data, at.length);
		else if (way == FROM_MEMORY)
			dma_read(data, mkey->host + offset, at.length);
		return NO_OBJECTION;
	}
	/* The keys underneath need only the local permission. */
	access = access & ~(unsigned)IBV_ACCESS_REMOTE_READ ? IBV_ACCESS_LOCAL_WRITE : 0;
	for (unsigned i = 0; i < mkey->extents && at.length; i++) {
		struct extent part = extent_part(mkey->extent[i], &offset, at.length);

		objection = walk(part, pd, access, way, data, depth + 1);
		if (objection)
			return objection;
		if (data)
			data += part.length;
		at.length -= part.length;
	}
	return at.length ? OUT_OF_RANGE : NO_OBJECTION;
}

enum objection mkey_access(struct extent at, uint32_t pd, unsigned access, enum direction way,
			   void *data)
{
	return walk(at, pd, access, way, data, 0);
}
