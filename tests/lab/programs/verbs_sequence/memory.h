/* Buffers of each kind, and every way of taking their pages away. */
#pragma once

#include <stdbool.h>

#include "rig/rig.h"

enum { BUFFER_PAGES = 4, BUFFER_SIZE = BUFFER_PAGES * PAGE };
enum { POOL_BUFFERS = 4, SOURCE_BUFFER = POOL_BUFFERS, TARGET_BUFFER, BUFFERS };

struct buffer {
	enum { PRIVATE, SHARED, SEGMENT, BLOCK, BUFFER_KINDS } kind;
	char *start; /* NULL once a block is freed. */
	bool intact; /* It can be read, and has the pages that it began with. */
};

extern struct buffer buffers[BUFFERS];

void set_up_memory(void);
void renew_buffer(struct buffer *buffer);
void disturb_buffer(struct buffer *buffer);
void change_memory(void);
