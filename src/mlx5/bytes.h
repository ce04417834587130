/* Reading what a ConnectX and its program share. */
#pragma once

#include <errno.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

#include "base/util.h"

static inline uint64_t big_endian(const uint8_t *bytes, size_t size)
{
	uint64_t value = 0;

	for (size_t i = 0; i < size; i++)
		value = value << 8 | bytes[i];
	return value;
}

/* Through the kernel, even for our own memory, so that a ring that is gone cannot fault. */
static inline bool peek(int32_t pid, uint64_t address, void *to, size_t size)
{
	const struct iovec here = { to, size }, there = { (void *)(uintptr_t)address, size };
	long copied = syscall(SYS_process_vm_readv, pid, &here, 1, &there, 1, 0);

	if (copied >= 0 && copied != (long)size)
		errno = EFAULT;
	return copied == (long)size;
}

/* A doorbell record's word. */
static inline bool peek_word(int32_t pid, uint64_t address, uint32_t *word)
{
	uint8_t bytes[sizeof(*word)];

	if (!peek(pid, address, bytes, sizeof(bytes)))
		return false;
	*word = (uint32_t)big_endian(bytes, sizeof(bytes));
	return true;
}
