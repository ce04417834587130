#include "base/json.h"

#include <inttypes.h>

#include "base/escape.h"

static void new_line(struct json *json)
{
	if (!json->pretty)
		return;
	buf_addc(json->out, '\n');
	buf_fill(json->out, ' ', (size_t)json->depth * 2);
}

static void member(struct json *json, const char *key)
{
	if (json->depth) {
		if (json->has_member)
			buf_addc(json->out, ',');
		new_line(json);
	}
	json->has_member = true;
	if (key) {
		escape_json(json->out, span_of(key));
		buf_adds(json->out, json->pretty ? ": " : ":");
	}
}

static void begin(struct json *json, const char *key, char bracket)
{
	member(json, key);
	buf_addc(json->out, bracket);
	json->depth++;
	json->has_member = false;
}

static void end(struct json *json, char bracket)
{
	json->depth--;
	if (json->has_member)
		new_line(json);
	buf_addc(json->out, bracket);
	json->has_member = true;
}

void json_object(struct json *json, const char *key)
{
	begin(json, key, '{');
}

void json_object_end(struct json *json)
{
	end(json, '}');
}

void json_array(struct json *json, const char *key)
{
	begin(json, key, '[');
}

void json_array_end(struct json *json)
{
	end(json, ']');
}

void json_span(struct json *json, const char *key, struct span text)
{
	member(json, key);
	escape_json(json->out, text);
}

void json_string(struct json *json, const char *key, const char *text)
{
	json_span(json, key, span_of(text));
}

void json_uint(struct json *json, const char *key, uint64_t value)
{
	member(json, key);
	buf_add_decimal(json->out, value);
}

void json_int(struct json *json, const char *key, int64_t value)
{
	member(json, key);
	if (value < 0)
		buf_addc(json->out, '-');
	buf_add_decimal(json->out, value < 0 ? -(uint64_t)value : (uint64_t)value);
}

void json_bool(struct json *json, const char *key, bool value)
{
	member(json, key);
	buf_adds(json->out, value ? "true" : "false");
}

void json_null(struct json *json, const char *key)
{
	member(json, key);
	buf_adds(json->out, "null");
}

void json_double(struct json *json, const char *key, double value)
{
	member(json, key);
	buf_addf(json->out, "%.6g", value);
}

void json_raw(struct json *json, const char *key, struct span value)
{
	member(json, key);
	buf_add(json->out, value.text, value.length);
}

void json_hex(struct json *json, const char *key, uint64_t value)
{
	member(json, key);
	buf_addf(json->out, "\"0x%" PRIx64 "\"", value);
}

void json_fixed(struct json *json, const char *key, uint64_t value, unsigned places)
{
	uint64_t scale = 1;

	for (unsigned i = 0; i < places; i++)
		scale *= 10;
	member(json, key);
	buf_addf(json->out, "%" PRIu64 ".%0*" PRIu64, value / scale, (int)places, value % scale);
}
