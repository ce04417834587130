/* The few things that the NIC asks of Linux, past any hook. */
#pragma once

#include "common.h"

uint64_t now_ns(void);
size_t page_size(void);
void close_unhooked(int fd);
/* Writes a line to standard error, if SOFTNIC_TRACE is set. */
void trace(const char *format, ...) __attribute__((format(printf, 1, 2)));
