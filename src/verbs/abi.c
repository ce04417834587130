/* The tracer records libibverbs's values as they are, so the schema must have the same. */
#include <infiniband/verbs.h>

#include "schema/enums.h"
#include "verbs/events.h"

#define SAME(ours, theirs) _Static_assert((int)(ours) == (int)(theirs), #ours " is not " #theirs);

#define SAME_STATUS(value, enumerator, name) SAME(enumerator, IBV_WC_##name)
#define SAME_OPCODE(value, enumerator, name) SAME(enumerator, IBV_WR_##name)
#define SAME_TYPE(value, enumerator, name) SAME(enumerator, IBV_QPT_##name)
#define SAME_STATE(value, enumerator, name) SAME(enumerator, IBV_QPS_##name)
#define SAME_ASYNC(value, enumerator, name) SAME(enumerator, IBV_EVENT_##name)
#define SAME_ACCESS(value, enumerator, name) SAME(enumerator, IBV_ACCESS_##name)
#define SAME_ATTRIBUTE(value, enumerator, name) SAME(enumerator, IBV_QP_##name)
#define SAME_PORT_STATE(value, enumerator, name) SAME(enumerator, IBV_PORT_##name)
#define SAME_CM_EVENT(value, enumerator, name) SAME(enumerator, RDMA_CM_EVENT_##name)

QP_ATTRIBUTES(SAME_ATTRIBUTE)
PORT_STATES(SAME_PORT_STATE)
CM_EVENTS(SAME_CM_EVENT)
WC_STATUSES(SAME_STATUS)
SEND_OPCODES(SAME_OPCODE)
VERBS_QP_TYPES(SAME_TYPE)
QP_STATES(SAME_STATE)
ASYNC_TYPES(SAME_ASYNC)
ACCESS_FLAGS(SAME_ACCESS)

SAME(OPCODE_RECEIVE, IBV_WC_RECV)
#ifdef HAVE_WR_ATOMIC_WRITE
SAME(OPCODE_ATOMIC_WRITE, IBV_WR_ATOMIC_WRITE)
#endif
SAME(sizeof(((request_record *)0)->dev), IBV_SYSFS_NAME_MAX)
