/* Umems, which pin memory for DEVX, and the keys that are made by its commands. */
#include <inttypes.h>

#include "verbs/devx.h"
#include "verbs/events.h"
#include "verbs/object.h"
#include "verbs/refusal.h"

/* struct mlx5dv_devx_umem_in, which older headers lack. */
struct umem_request {
	void *addr;
	size_t size;
	uint32_t access;
	uint64_t page_sizes, comp_mask;
};

enum { UMEM_IS_DMA_BUF = 1 };

enum { KEY_CONTEXT = 0x80, KEY_LIST = 0x880, LIST_ENTRY_BITS = 0x80 };
enum { MODE_PAGES = 1, MODE_LIST = 2, MODE_EVEN_LIST = 3 };

FIELD(KEY_ENTRIES, 0x300, 32);
FIELD(KEY_UMEM, 0x320, 32);
FIELD(KEY_UMEM_OFFSET, 0x340, 64);

FIELD(IS_FREE, 0x1, 1);
FIELD(MODE_HIGH, 0x3, 3);
FIELD(MAY_BE_UPDATED, 0x10, 1);
FIELD(ATOMIC, 0x11, 1);
FIELD(REMOTE_WRITE, 0x12, 1);
FIELD(REMOTE_READ, 0x13, 1);
FIELD(LOCAL_WRITE, 0x14, 1);
FIELD(MODE_LOW, 0x16, 2);
FIELD(VARIANT, 0x38, 8);
FIELD(COVERS_ALL, 0x60, 1);
FIELD(PD, 0x68, 24);
FIELD(START, 0x80, 64);
FIELD(LENGTH, 0xc0, 64);
FIELD(LOG_ENTRY_SIZE, 0x1db, 5);

FIELD(ENTRY_LENGTH, 0x0, 32);
FIELD(ENTRY_KEY, 0x20, 32);
FIELD(ENTRY_ADDRESS, 0x40, 64);

static void record_refusal(const struct call *call, struct ibv_context *verbs, int error,
			   const struct umem *wanted, uint32_t access)
{
	const struct refusal figures =
		refusal_figures(verbs, &(struct region_facts){ .addr = wanted->address,
							       .length = wanted->size,
							       .access = access,
							       .kind = wanted->memory });

	call_record(call, error, 0,
		    "addr=0x%" PRIx64 ",size=%" PRIu64 ",access=0x%x memlock=%" PRId64
		    ",pinned=%" PRIu64,
		    wanted->address, wanted->size, access,
		    wanted->memory == MEMORY_HOST ? figures.memlock : -1, figures.pinned);
}

static void *umem_made(const char *call_name, struct ibv_context *verbs, void *handle,
		       struct umem umem, uint32_t access)
{
	KEEP_ERRNO;
	struct call call = call_begin_making(call_name, verbs, "umem");
	int error = error_unless(handle);

	if (umem.memory == MEMORY_HOST && is_device_memory(umem.address))
		umem.memory = MEMORY_DEVICE;
	if (call_is_news(&call, error))
		record_refusal(&call, verbs, error, &umem, access);
	if (!handle)
		return NULL;
	direct_add(verbs, handle,
		   &(struct direct_facts){ .kind = DIRECT_UMEM,
					   .number = *(const uint32_t *)handle,
					   .umem = umem });
	object_made(verbs, handle,
		    (struct verbs_object){ .kind = OBJECT_UMEM,
					   .size = (uint32_t)min_u64(umem.size, UINT32_MAX) });
	return handle;
}

void *hook_mlx5dv_devx_umem_reg(struct ibv_context *verbs, void *addr, size_t size, uint32_t access)
{
	return umem_made("mlx5dv_devx_umem_reg", verbs,
			 CALL_OR_NULL(mlx5dv_devx_umem_reg, verbs, addr, size, access),
			 (struct umem){ (uintptr_t)addr, size, MEMORY_HOST }, access);
}

void *hook_mlx5dv_devx_umem_reg_ex(struct ibv_context *verbs, void *attr)
{
	const struct umem_request *request = attr;
	void *handle = CALL_OR_NULL(mlx5dv_devx_umem_reg_ex, verbs, attr);

	return umem_made("mlx5dv_devx_umem_reg_ex", verbs, handle,
			 (struct umem){ (uintptr_t)request->addr, request->size,
					request->comp_mask & UMEM_IS_DMA_BUF ? MEMORY_DMA_BUF
									     : MEMORY_HOST },
			 request->access);
}

int hook_mlx5dv_devx_umem_dereg(void *handle)
{
	struct direct_object *umem = direct_object_of(handle);
	struct call call =
		object_begin_ending("mlx5dv_devx_umem_dereg", umem ? umem->verbs : NULL, handle);
	int result = CALL_OR_ERROR(mlx5dv_devx_umem_dereg, handle);

	if (umem && !result)
		direct_remove(umem);
	return object_ended(&call, result);
}

struct umem devx_memory(const struct creation *made, uint32_t id, uint64_t offset, uint64_t size)
{
	const struct direct_object *object =
		direct_numbered(made->context->device, DIRECT_UMEM, id);
	const struct umem *whole = object ? &object->facts.umem : NULL;

	if (!whole || size > whole->size || offset > whole->size - size)
		return (struct umem){ 0 };
	return (struct umem){ whole->address + offset, size, whole->memory };
}

/* UCX's keys for atomics are lists that run through one other key. */
static void find_single_stretch(struct verbs_indirect_key *key, struct bits in, uint32_t mode)
{
	const struct bits list = bits_from(in, KEY_LIST);
	uint64_t even_size = UINT64_C(1) << bits_get(bits_from(in, KEY_CONTEXT), LOG_ENTRY_SIZE);
	uint64_t covered = 0;

	for (size_t i = 0; i < bits_get(in, KEY_ENTRIES) && covered < key->length; i++) {
		const struct bits entry = bits_from(list, i * LIST_ENTRY_BITS);

		if (!entry.size || bits_get(entry, ENTRY_KEY) != bits_get(list, ENTRY_KEY) ||
		    bits_get(entry, ENTRY_ADDRESS) != bits_get(list, ENTRY_ADDRESS) + covered)
			return;
		covered += mode == MODE_EVEN_LIST ? even_size : bits_get(entry, ENTRY_LENGTH);
	}
	key->over_lkey = bits_word(list, ENTRY_KEY);
	key->over_addr = bits_get(list, ENTRY_ADDRESS);
}

void devx_key_made(const struct creation *made)
{
	const struct bits context = bits_from(made->in, KEY_CONTEXT);
	const struct domain domain = devx_domain(made, bits_word(context, PD));
	uint32_t mode = bits_word(context, MODE_HIGH) << 2 | bits_word(context, MODE_LOW);
	struct verbs_indirect_key key = {
		.dev = made->context->device->name,
		.mr = (uintptr_t)made->handle,
		.pd = domain.id,
		.pd_handle = domain.handle,
		.pd_imported = domain.is_imported,
		.key = made->number << 8 | bits_word(context, VARIANT),
		.iova = bits_get(context, START),
		.length = bits_get(context, LENGTH),
		.access = devx_remote_access(bits_get(context, REMOTE_READ),
					     bits_get(context, REMOTE_WRITE),
					     bits_get(context, ATOMIC)) |
			  (bits_get(context, LOCAL_WRITE) ? IBV_ACCESS_LOCAL_WRITE : 0),
		.stack = rdmatrace_stack(),
	};
	const struct umem pages = devx_memory(made, bits_word(made->in, KEY_UMEM),
					      bits_get(made->in, KEY_UMEM_OFFSET), key.length);
	/* A work request may give it any range and rights, and we do not see those. */
	bool is_open = bits_get(context, IS_FREE) || bits_get(context, MAY_BE_UPDATED) ||
		       bits_get(context, COVERS_ALL);

	direct_add(made->verbs, made->handle,
		   &(struct direct_facts){ .kind = DIRECT_KEY, .number = made->number });
	if (mode == MODE_PAGES && pages.size && !is_open) {
		EMIT(verbs_reg_mr, .dev = key.dev, .mr = key.mr, .pd = key.pd, .lkey = key.key,
		     .rkey = key.key, .addr = pages.address, .iova = key.iova, .length = key.length,
		     .access = key.access, .kind = pages.memory, .stack = key.stack,
		     .pd_handle = key.pd_handle, .pd_imported = key.pd_imported);
		return;
	}
	if (is_open) {
		key.iova = 0;
		key.length = UINT64_MAX;
		key.access = devx_remote_access(true, true, true) | IBV_ACCESS_LOCAL_WRITE;
	} else if (mode == MODE_LIST || mode == MODE_EVEN_LIST) {
		find_single_stretch(&key, made->in, mode);
	}
	trace_verbs_indirect_key(&key);
}
