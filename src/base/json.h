/* Writes JSON into a buffer. `key` is NULL inside an array and at the top. */
#pragma once

#include "base/buf.h"

struct json {
	struct buf *out;
	bool pretty;
	unsigned depth;
	bool has_member; /* the open object or array needs a comma before its next member */
};

void json_object(struct json *json, const char *key);
void json_object_end(struct json *json);
void json_array(struct json *json, const char *key);
void json_array_end(struct json *json);

void json_span(struct json *json, const char *key, struct span text);
void json_string(struct json *json, const char *key, const char *text);
void json_uint(struct json *json, const char *key, uint64_t value);
void json_int(struct json *json, const char *key, int64_t value);
void json_bool(struct json *json, const char *key, bool value);
void json_null(struct json *json, const char *key);
void json_double(struct json *json, const char *key, double value);

/* A value that is JSON already. */
void json_raw(struct json *json, const char *key, struct span value);

/* The string "0x1f": lower case, no padding. */
void json_hex(struct json *json, const char *key, uint64_t value);

/* The number value / 10^places, exactly. */
void json_fixed(struct json *json, const char *key, uint64_t value, unsigned places);
