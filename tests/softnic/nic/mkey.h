/* Memory keys: the checks of key, PD, range and permission, and the copy through them. */
#pragma once

#include "object.h"

/* A key is its object's number, and then this many bits that its maker chose. */
enum { VARIANT_BITS = 8 };

struct umem {
	struct object object;
	uint64_t addr, length;
};

struct extent {
	uint32_t key;
	uint64_t addr, length;
};

struct mkey {
	struct object object;
	uint32_t key, pd, access;
	uint64_t start, length;
	uint64_t host;	  /* Where `start` is in the process, for a direct key. */
	unsigned extents; /* An indirect key is made of parts of other keys. */
	struct extent extent[];
};

enum direction { CHECK_ONLY, FROM_MEMORY, TO_MEMORY };
enum objection { NO_OBJECTION, NO_SUCH_KEY, OTHER_PD, NO_PERMISSION, OUT_OF_RANGE };

/* No key is checked for an empty range. */
enum objection mkey_access(struct extent at, uint32_t pd, unsigned access, enum direction way,
			   void *data);
/* The part of an extent from `*offset` on, of at most `size` bytes. It takes what it skips. */
struct extent extent_part(struct extent whole, uint64_t *offset, uint64_t size);
