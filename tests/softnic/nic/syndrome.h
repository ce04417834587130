/* Why a request fails, and what its CQE then says. */
#pragma once

#include <stdint.h>

enum failure {
	NO_FAILURE,
	BAD_WQE,
	BAD_LENGTH,
	BAD_LOCAL_KEY,
	BAD_LOCAL_RANGE,
	NO_LOCAL_RIGHT,
	FLUSH_AFTER_ERROR,
	FLUSH_ON_REQUEST,
	REMOTE_INVALID,
	REMOTE_ACCESS,
	REMOTE_OPERATION,
	NO_ANSWER,
	NO_RECEIVE,
};

struct syndrome {
	uint8_t standard, vendor;
};

struct syndrome syndrome_of(enum failure failure);
