/* What the NIC is: a ConnectX-5 with one port. make-sysfs.sh has the same addresses. */
#pragma once

#include "common.h"

enum { ONLY_PORT = 1, PORT_LID = 1, LOG_MAX_MESSAGE = 30, MAX_INDIRECTION = 4 };
enum { LOG_MAX_QUEUE = 15, LOG_MAX_CQ = 22, LOG_MAX_READS = 4, LOG_BLUE_FLAME = 9 };
enum { MAX_QUEUE = 1 << LOG_MAX_QUEUE, MAX_CQE = (1 << LOG_MAX_CQ) - 1 };
enum { MAX_READS = 1 << LOG_MAX_READS, MAX_SGE = 30, MAX_SEND_WQE = 1024, MAX_RECEIVE_WQE = 512 };
#define NODE_GUID 0x0200000000c0de01ull

bool device_is_roce(void);
unsigned device_gid_count(void);
/* Every entry of the table has this one. */
union ibv_gid device_gid(void);
/* Whether a packet with this address comes back to the port. */
bool device_answers_to(uint16_t lid, const uint8_t *gid);
