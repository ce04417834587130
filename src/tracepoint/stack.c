/* Call stacks, as modules and offsets. `run` finds their names. */
#include <errno.h>
#include <execinfo.h>
#include <limits.h>
#include <link.h>
#include <stdio.h>
#include <unistd.h>

#include "tracepoint/internal.h"

enum { OWN_FRAMES = 8, MAX_PATH = 512, PLACES_TO_TRY = 16 };

struct frame {
	const char *module;   /* as the loader has it: empty for the program, NULL if unknown */
	uintptr_t offset;     /* an address as the module's own file has them */
	uintptr_t start, end; /* of the part of its segment that the file backs */
	bool is_own;
};

struct stack {
	void *addresses[MAX_STACK_DEPTH + OWN_FRAMES];
	struct frame frames[MAX_STACK_DEPTH + OWN_FRAMES];
	int depth;
};

static int place_frames(struct dl_phdr_info *module, size_t size, void *context)
{
	struct stack *stack = context;

	(void)size;
	for (int i = 0; i < module->dlpi_phnum; i++) {
		const ElfW(Phdr) *segment = &module->dlpi_phdr[i];
		uintptr_t start = module->dlpi_addr + segment->p_vaddr;

		if (segment->p_type != PT_LOAD || !(segment->p_flags & PF_X))
			continue;
		for (int at = 0; at < stack->depth; at++) {
			uintptr_t address = (uintptr_t)stack->addresses[at];

			if (address - start < segment->p_memsz)
				stack->frames[at] = (struct frame){
					module->dlpi_name, address - module->dlpi_addr, start,
					start + segment->p_filesz,
					(uintptr_t)place_frames - start < segment->p_memsz
				};
		}
	}
	return 0;
}

/* The loader's name is relative to a folder that the program may have left. */
static size_t find_path(const struct frame *frame, char path[MAX_PATH])
{
	const char *name = frame->module ? frame->module : "";
	ssize_t length = 0;

	if (frame->module && !*name) {
		length = readlink("/proc/self/exe", path, MAX_PATH - 1);
	} else if (frame->module && *name != '/') {
		unsigned long page = (unsigned long)getpagesize();
		char link[64];

		snprintf(link, sizeof(link), "/proc/self/map_files/%lx-%lx",
			 (unsigned long)frame->start & -page,
			 (unsigned long)round_up(frame->end, page));
		length = readlink(link, path, MAX_PATH - 1);
	}
	if (length <= 0) {
		length = (ssize_t)strnlen(name, MAX_PATH - 1);
		memcpy(path, name, (size_t)length);
	}
	path[length] = '\0';
	return (size_t)length + 1;
}

/* The hash of the program's own path, which tells its frames from another program's. */
static uint64_t program_hash(void)
{
	static _Atomic uint64_t known;
	uint64_t hash = atomic_load(&known);

	if (!hash) {
		char path[MAX_PATH];

		hash = hash_more(HASH_START, path,
				 find_path(&(struct frame){ .module = "" }, path));
		atomic_store(&known, hash);
	}
	return hash;
}

static uint64_t hash_stack(const struct stack *stack)
{
	uint64_t hash = program_hash();

	for (int i = 0; i < stack->depth; i++) {
		const struct frame *frame = &stack->frames[i];

		if (frame->module)
			hash = hash_more(hash, frame->module, strlen(frame->module));
		hash = hash_more(hash, &frame->offset, sizeof(frame->offset));
	}
	return hash ? hash : 1;
}

static bool send_stack(const struct stack *stack, uint64_t id)
{
	char path[MAX_PATH];
	size_t size = sizeof(id), at = sizeof(id);

	for (int i = 0; i < stack->depth; i++)
		size += sizeof(uint64_t) + find_path(&stack->frames[i], path);

	char *item = rdmatrace_open_item(ITEM_STACK, size);

	if (!item)
		return false;
	memset(item, 0, size);
	memcpy(item, &id, sizeof(id));
	for (int i = 0; i < stack->depth; i++) {
		uint64_t offset = stack->frames[i].offset;
		size_t length = find_path(&stack->frames[i], path);

		if (at + sizeof(offset) + length > size)
			break;
		memcpy(item + at, &offset, sizeof(offset));
		memcpy(item + at + sizeof(offset), path, length);
		at += sizeof(offset) + length;
	}
	rdmatrace_close_item();
	return true;
}

/* To forget a stack costs only sending it again. */
static void send_once(const struct stack *stack, uint64_t id)
{
	_Atomic uint64_t *sent = rdmatrace_process->stacks_sent, *place = NULL;

	for (uint64_t i = 0; i < PLACES_TO_TRY; i++) {
		place = &sent[(id + i) % ARRAY_SIZE(rdmatrace_process->stacks_sent)];

		uint64_t found = atomic_load(place);

		if (found == id)
			return;
		if (!found)
			break;
	}
	if (send_stack(stack, id))
		atomic_store(place, id);
}

/* Linked into a program, the runtime has no frames of its own but the innermost. */
static void drop_own_frames(struct stack *stack)
{
	int kept = 0;

	for (int i = 1; i < stack->depth && kept < MAX_STACK_DEPTH; i++)
		if (!stack->frames[i].is_own || !*stack->frames[i].module)
			stack->frames[kept++] = stack->frames[i];
	stack->depth = kept;
}

__attribute__((noinline)) uint64_t rdmatrace_stack(void)
{
	if (rdmatrace_join() < 0)
		return 0;

	struct stack stack = { 0 };
	int saved = errno;
	uint64_t id = 0;

	stack.depth = backtrace(stack.addresses, ARRAY_SIZE(stack.addresses));
	dl_iterate_phdr(place_frames, &stack);
	drop_own_frames(&stack);
	if (stack.depth) {
		id = hash_stack(&stack);
		send_once(&stack, id);
	}
	errno = saved;
	return id;
}
