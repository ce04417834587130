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
	uintptr_t address;
	const char *module; /* as the loader has it: empty for the program, NULL if unknown */
	uintptr_t bias;	    /* from the addresses that the module's own file has */
	uintptr_t header;   /* where its file starts */
};

/* Frames are placed again for each use, which spares the stack of a signal handler. */
struct stack {
	void *addresses[MAX_STACK_DEPTH + OWN_FRAMES];
	int depth;
};

#if RDMATRACE_FINDS_MODULES_WITHOUT_LOCK
static struct frame frame_at(void *address)
{
	struct dl_find_object found;

	if (_dl_find_object(address, &found) != 0)
		return (struct frame){ 0 };
	return (struct frame){ (uintptr_t)address, found.dlfo_link_map->l_name,
			       found.dlfo_link_map->l_addr, (uintptr_t)found.dlfo_map_start };
}
#else
static int place_frame(struct dl_phdr_info *module, size_t size, void *context)
{
	struct frame *frame = context;
	uintptr_t header = 0;

	(void)size;
	for (int i = 0; i < module->dlpi_phnum; i++) {
		const ElfW(Phdr) *segment = &module->dlpi_phdr[i];
		uintptr_t start = module->dlpi_addr + segment->p_vaddr;

		if (segment->p_type != PT_LOAD)
			continue;
		header = header ? header : start - segment->p_offset;
		if (frame->address - start < segment->p_memsz) {
			*frame = (struct frame){ frame->address, module->dlpi_name,
						 module->dlpi_addr, header };
			return 1;
		}
	}
	return 0;
}

static struct frame frame_at(void *address)
{
	struct frame frame = { .address = (uintptr_t)address };

	return dl_iterate_phdr(place_frame, &frame) ? frame : (struct frame){ 0 };
}
#endif

/* The kernel names the file of a mapping by its exact bounds: here, those of the frame's code. */
static ssize_t read_mapped_path(const struct frame *frame, char path[MAX_PATH])
{
	const ElfW(Ehdr) *header = (const void *)frame->header;
	const ElfW(Phdr) *segments = (const void *)(frame->header + header->e_phoff);
	unsigned long page = (unsigned long)getpagesize();
	char link[64];

	for (int i = 0; i < header->e_phnum; i++) {
		unsigned long start = frame->bias + segments[i].p_vaddr;

		if (segments[i].p_type != PT_LOAD || frame->address - start >= segments[i].p_filesz)
			continue;
		snprintf(link, sizeof(link), "/proc/self/map_files/%lx-%lx", start & -page,
			 (unsigned long)round_up(start + segments[i].p_filesz, page));
		return readlink(link, path, MAX_PATH - 1);
	}
	return 0;
}

/* The loader's name is relative to a folder that the program may have left. */
static size_t find_path(const struct frame *frame, char path[MAX_PATH])
{
	const char *name = frame->module ? frame->module : "";
	ssize_t length = 0;

	if (frame->module && !*name)
		length = readlink("/proc/self/exe", path, MAX_PATH - 1);
	else if (frame->module && *name != '/')
		length = read_mapped_path(frame, path);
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
		struct frame frame = frame_at(stack->addresses[i]);
		uintptr_t offset = frame.address - frame.bias;

		if (frame.module)
			hash = hash_more(hash, frame.module, strlen(frame.module));
		hash = hash_more(hash, &offset, sizeof(offset));
	}
	return hash ? hash : 1;
}

static bool send_stack(const struct stack *stack, uint64_t id)
{
	char path[MAX_PATH];
	size_t size = sizeof(id), at = sizeof(id);

	for (int i = 0; i < stack->depth; i++) {
		struct frame frame = frame_at(stack->addresses[i]);

		size += sizeof(uint64_t) + find_path(&frame, path);
	}

	char *item = rdmatrace_open_item(ITEM_STACK, size);

	if (!item)
		return false;
	memset(item, 0, size);
	memcpy(item, &id, sizeof(id));
	for (int i = 0; i < stack->depth; i++) {
		struct frame frame = frame_at(stack->addresses[i]);
		uint64_t offset = frame.address - frame.bias;
		size_t length = find_path(&frame, path);

		if (at + sizeof(offset) + length > size)
			break;
		memcpy(item + at, &offset, sizeof(offset));
		memcpy(item + at + sizeof(offset), path, length);
		at += sizeof(offset) + length;
	}
	rdmatrace_close_item();
	/* `run` must open the files before the program can remove them. */
	wake_run();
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
	struct frame own = frame_at((void *)(uintptr_t)drop_own_frames);
	int kept = 0;

	for (int i = 1; i < stack->depth && kept < MAX_STACK_DEPTH; i++)
		if (!own.module || !*own.module ||
		    frame_at(stack->addresses[i]).module != own.module)
			stack->addresses[kept++] = stack->addresses[i];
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
	drop_own_frames(&stack);
	if (stack.depth) {
		id = hash_stack(&stack);
		send_once(&stack, id);
	}
	errno = saved;
	return id;
}
