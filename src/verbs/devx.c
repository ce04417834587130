/* The calls that carry commands, and what the firmware answers. */
#include "verbs/devx.h"

#include <sys/types.h>

#include "verbs/events.h"
#include "verbs/notes.h"
#include "verbs/object.h"
#include "verbs/proc.h"
#include "verbs/rings.h"

FIELD(OUT_STATUS, 0x0, 8);
FIELD(OUT_SYNDROME, 0x20, 32);
FIELD(OUT_NUMBER, 0x48, 24);

uint64_t bits_get(struct bits bits, struct field field)
{
	size_t end = (size_t)field.offset + field.width;
	uint64_t value = 0;

	for (size_t bit = field.offset; end <= bits.size * 8 && bit < end; bit++)
		value = value << 1 | (bits.bytes[bit / 8] >> (7 - bit % 8) & 1);
	return value;
}

struct bits bits_from(struct bits bits, size_t bit_offset)
{
	size_t skipped = min_u64(bit_offset / 8, bits.size);

	return (struct bits){ bits.bytes + skipped, bits.size - skipped };
}

struct bits bits_header(struct bits bits)
{
	enum { HEADER_BYTES = 8 };

	return bits.size >= HEADER_BYTES && is_readable(bits.bytes, HEADER_BYTES)
		       ? (struct bits){ bits.bytes, HEADER_BYTES }
		       : (struct bits){ 0 };
}

void devx_answered(struct call *call, int error, struct bits in, struct bits out, const char *known)
{
	KEEP_ERRNO;
	uint32_t command = command_of(error ? bits_header(in) : in);
	char answer[48] = "";

	/* A retry is of the same command. */
	call->subject = call->qpn | (uint64_t)command << 32;
	if (!call_is_news(call, error))
		return;
	if (error == EREMOTEIO)
		snprintf(answer, sizeof(answer), ",status=0x%x,syndrome=0x%x",
			 bits_word(bits_header(out), OUT_STATUS),
			 bits_word(bits_header(out), OUT_SYNDROME));
	call_record(call, error, 0, "command=0x%x%s %s", command, answer, known);
}

struct domain devx_domain(const struct creation *made, uint32_t number)
{
	const struct direct_object *pd = direct_numbered(made->context->device, DIRECT_PD, number);

	return pd ? pd->facts.domain : (struct domain){ 0 };
}

uint32_t devx_remote_access(bool read, bool write, bool atomic)
{
	return (read ? IBV_ACCESS_REMOTE_READ : 0) | (write ? IBV_ACCESS_REMOTE_WRITE : 0) |
	       (atomic ? IBV_ACCESS_REMOTE_ATOMIC : 0);
}

/* The kernel has no handle for it, so its number stands in. */
static void pd_made(const struct creation *made)
{
	direct_add(made->verbs, made->handle,
		   &(struct direct_facts){
			   .kind = DIRECT_PD,
			   .number = made->number,
			   .domain = { (uintptr_t)made->handle, ~made->number, false } });
	object_made(made->verbs, made->handle, (struct verbs_object){ .kind = OBJECT_PD });
}

static void follow(const struct creation *made)
{
	switch (command_of(made->in)) {
	case COMMAND_ALLOCATE_PD:
		pd_made(made);
		break;
	case COMMAND_CREATE_KEY:
		devx_key_made(made);
		break;
	case COMMAND_CREATE_CQ:
		devx_cq_made(made);
		break;
	case COMMAND_CREATE_RMP:
	case COMMAND_CREATE_XRQ:
		devx_srq_made(made);
		break;
	case COMMAND_CREATE_QP:
		devx_qp_made(made);
		break;
	case COMMAND_CREATE_DCT:
		devx_dct_made(made);
		break;
	case COMMAND_CREATE_SQ:
		note(NOTE_UNKNOWN_QUEUE);
		break;
	default:
		break;
	}
}

void *hook_mlx5dv_devx_obj_create(struct ibv_context *verbs, const void *in, size_t in_size,
				  void *out, size_t out_size)
{
	struct call call = call_begin("mlx5dv_devx_obj_create", verbs, NULL);
	void *handle = CALL_OR_NULL(mlx5dv_devx_obj_create, verbs, in, in_size, out, out_size);
	KEEP_ERRNO;
	const struct bits command = { in, in_size }, answer = { out, out_size };
	const struct context *context = context_of(verbs);

	devx_answered(&call, error_unless(handle), command, answer, NO_ARGUMENTS);
	if (handle && context)
		follow(&(struct creation){ verbs, context, handle, command,
					   bits_word(answer, OUT_NUMBER) });
	return handle;
}

int hook_mlx5dv_devx_general_cmd(struct ibv_context *verbs, const void *in, size_t in_size,
				 void *out, size_t out_size)
{
	struct call call = call_begin("mlx5dv_devx_general_cmd", verbs, NULL);
	int result = CALL_OR_ERROR(mlx5dv_devx_general_cmd, verbs, in, in_size, out, out_size);

	devx_answered(&call, error_of(result), (struct bits){ in, in_size },
		      (struct bits){ out, out_size }, NO_ARGUMENTS);
	return result;
}

/* These ends are recorded first, as the number may be another's before the call returns. */
static void begin_ending(const struct direct_object *object, const void *handle)
{
	KEEP_ERRNO;

	if (object->facts.kind == DIRECT_QP)
		devx_qp_ending(object);
	if (object->facts.kind == DIRECT_CQ)
		rings_end_cq((uintptr_t)handle);
	if (object->facts.kind != DIRECT_KEY)
		return;
	rings_look_before_release();
	EMIT(verbs_dereg_mr, .dev = object->context->device->name, .mr = (uintptr_t)handle,
	     .stack = rdmatrace_stack());
}

int hook_mlx5dv_devx_obj_destroy(void *handle)
{
	struct direct_object *object = direct_object_of(handle);

	if (!object)
		return CALL_OR_ERROR(mlx5dv_devx_obj_destroy, handle);

	enum direct_kind kind = object->facts.kind;
	struct call call = object_begin_ending("mlx5dv_devx_obj_destroy", object->verbs, handle);

	begin_ending(object, handle);
	int result = CALL_OR_ERROR(mlx5dv_devx_obj_destroy, handle);
	KEEP_ERRNO;

	if (result && kind == DIRECT_QP)
		devx_qp_stays(object);
	if (result && (kind == DIRECT_QP || kind == DIRECT_CQ))
		note(NOTE_UNKNOWN_QUEUE);
	if (!result)
		direct_remove(object);
	errno = kept_errno;
	return kind == DIRECT_QP || kind == DIRECT_KEY ? call_returned(&call, result, NO_ARGUMENTS)
						       : object_ended(&call, result);
}

/* An event has a cookie, and then the firmware's entry, unless its channel leaves that out. */
FIELD(EVENT_TYPE, 0x48, 8);
FIELD(EVENT_QPN, 0x208, 24);

enum { EVENT_QP_FATAL = 0x05, EVENT_INVALID_REQUEST = 0x10, EVENT_ACCESS_ERROR = 0x11 };

static void take_event(struct bits event)
{
	uint32_t type = bits_word(event, EVENT_TYPE), qpn = bits_word(event, EVENT_QPN);
	const struct device *found = NULL;

	if (type != EVENT_QP_FATAL && type != EVENT_INVALID_REQUEST && type != EVENT_ACCESS_ERROR)
		return;
	/* It does not name its device. */
	for (const struct device *device = first_device(); device; device = device->next) {
		if (!direct_numbered(device, DIRECT_QP, qpn))
			continue;
		rings_look_at_qp(device, qpn);
		if (found)
			return;
		found = device;
	}
	if (found)
		EMIT(verbs_async, .dev = found->name, .qpn = qpn,
		     .type = type == EVENT_QP_FATAL	     ? ASYNC_QP_FATAL
			     : type == EVENT_INVALID_REQUEST ? ASYNC_QP_REQ_ERR
							     : ASYNC_QP_ACCESS_ERR);
}

ssize_t hook_mlx5dv_devx_get_event(void *channel, void *event, size_t room)
{
	ssize_t size = REAL(mlx5dv_devx_get_event)
			       ? REAL(mlx5dv_devx_get_event)(channel, event, room)
			       : -EOPNOTSUPP;
	KEEP_ERRNO;

	if (size > 0)
		take_event((struct bits){ event, (size_t)size });
	return size;
}
