/*
 * Every access to the program's memory. Hardware goes on using pinned pages that the program has
 * unmapped or protected. Here they read as zeros and swallow writes, and nothing faults.
 */
#pragma once

#include "common.h"

/* Brings the pages in and refuses a bad range with an errno, as pinning would. */
int dma_fault_in(uint64_t addr, uint64_t length, bool writable);
void dma_read(void *to, uint64_t addr, size_t size);
/* The last byte is stored last, for those who poll it. */
void dma_write(uint64_t addr, const void *from, size_t size);
/* A big-endian word that the program may be writing. It is false if the page is gone. */
bool dma_read_record(uint64_t addr, uint32_t *value);
void dma_write_record(uint64_t addr, uint32_t value);
