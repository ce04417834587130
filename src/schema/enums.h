/* The values that our own events record. Never renumber one. */
#pragma once

/* The verbs codes, the same in the kernel and in user space. */
enum wc_status {
	WC_SUCCESS = 0,
	WC_LOCAL_LENGTH = 1,
	WC_LOCAL_QP_OPERATION = 2,
	WC_LOCAL_PROTECTION = 4,
	WC_FLUSH = 5,
	WC_LOCAL_ACCESS = 8,
	WC_REMOTE_INVALID = 9,
	WC_REMOTE_ACCESS = 10,
	WC_REMOTE_OPERATION = 11,
	WC_RETRY_EXCEEDED = 12,
	WC_RNR_RETRY_EXCEEDED = 13,
	WC_REMOTE_INVALID_DATAGRAM = 15,
	WC_REMOTE_ABORT = 16,
	WC_RESPONSE_TIMEOUT = 20,
};

/* The verbs flags. */
enum access {
	ACCESS_LOCAL_WRITE = 1 << 0,
	ACCESS_REMOTE_WRITE = 1 << 1,
	ACCESS_REMOTE_READ = 1 << 2,
	ACCESS_REMOTE_ATOMIC = 1 << 3,
};

enum memory_kind { MEMORY_HOST, MEMORY_DEVICE, MEMORY_DMA_BUF, MEMORY_ON_DEMAND };

enum range_state { RANGE_FINE, RANGE_UNMAPPED, RANGE_READ_ONLY };

enum request_reason {
	REQUEST_FAILED,
	REQUEST_SLOW,
	REQUEST_UNMAPPED,
	REQUEST_OUTSTANDING,
	REQUEST_DONE,
	REQUEST_SUSPECT,   /* it may be the one that a failed completion is about */
	REQUEST_ABANDONED, /* the program stopped waiting for it */
};

enum process_end { PROCESS_EXITED, PROCESS_KILLED, PROCESS_REPLACED };
