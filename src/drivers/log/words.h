/* The words in which libraries and the kernel print what we know by number. */
#pragma once

#include "base/util.h"

/* Each finds the longest phrase that it knows, anywhere in the text. */
bool words_find_status(struct span text, uint64_t *status);
bool words_find_errno(struct span text, uint64_t *code);
bool words_find_async_error(struct span text, uint64_t *type);

/* For text that starts with the name of a request, such as "RDMA_READ"; else NULL. */
const char *words_name_work(struct span text);

/* The first function of libibverbs, libmlx5 or librdmacm that it names; may be empty. */
struct span words_find_call(struct span text);
