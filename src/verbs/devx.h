/* DEVX, with which a program sends the firmware its own commands, past libibverbs. */
#pragma once

#include "schema/firmware.h"
#include "verbs/call.h"
#include "verbs/direct.h"

/* A command, an answer or a part of one. It is big-endian, and bit 0 is the top bit of byte 0. */
struct bits {
	const uint8_t *bytes;
	size_t size;
};

/* In bits. */
struct field {
	uint16_t offset, width;
};

#define FIELD(name, offset, width) static const struct field name = { offset, width }

/* What lies past the end is 0. */
uint64_t bits_get(struct bits bits, struct field field);
struct bits bits_from(struct bits bits, size_t bit_offset);
/* Empty if it cannot be read: until a command has succeeded, its pointers may be anything. */
struct bits bits_header(struct bits bits);

static inline uint32_t bits_word(struct bits bits, struct field field)
{
	return (uint32_t)bits_get(bits, field);
}

static inline uint8_t bits_byte(struct bits bits, struct field field)
{
	return (uint8_t)bits_get(bits, field);
}

static inline uint32_t command_of(struct bits in)
{
	return bits_word(in, (struct field){ 0, 16 });
}

/* A create command that has succeeded. */
struct creation {
	struct ibv_context *verbs;
	const struct context *context;
	const void *handle;
	struct bits in;
	uint32_t number;
};

/* All zero if the tracer has not met that PD. */
struct domain devx_domain(const struct creation *made, uint32_t number);

/* Some bytes of a umem. The address is 0 unless the umem is known and has them all. */
struct umem devx_memory(const struct creation *made, uint32_t id, uint64_t offset, uint64_t size);

/* As verbs' access flags, from the three bits for remote reads, writes and atomics. */
uint32_t devx_remote_access(bool read, bool write, bool atomic);

void devx_key_made(const struct creation *made);
void devx_cq_made(const struct creation *made);
void devx_srq_made(const struct creation *made);
void devx_qp_made(const struct creation *made);
void devx_dct_made(const struct creation *made);

/* Before a destroy, and after one that was refused. */
void devx_qp_ending(const struct direct_object *qp);
void devx_qp_stays(const struct direct_object *qp);
void devx_qps_close(const struct context *context);

/* Records a refusal with the firmware's answer, or a retry. `known` is as for call_record(). */
void devx_answered(struct call *call, int error, struct bits in, struct bits out,
		   const char *known);
