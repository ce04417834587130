/* What every part of the NIC needs. One lock (engine.h) guards all of them. */
#pragma once

#include <endian.h>
#include <errno.h>
#include <infiniband/mlx5dv.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>
#include <sys/param.h>

#define COUNT(array) (sizeof(array) / sizeof((array)[0]))

/* The numbers of QPs and keys, PSNs and a CQ's counters all have 24 bits. */
enum { MASK24 = 0xffffff };
