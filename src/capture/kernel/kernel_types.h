/* Finds the RDMA modules' functions and structs, in the types of the very code that is running. */
#pragma once

#include "capture/kernel/type_source.h"

struct kernel_types;

struct kernel_type {
	struct type_source *source; /* NULL if there is no such type */
	type_id id;
};

struct kernel_function {
	bool exists;
	struct host_text module; /* that has it; empty if it is built in */
	struct kernel_type type; /* unknown if that module has no types */
	bool is_from_dwarf;
};

/* It reads what it needs when it is asked, and so is good until a module comes or goes. */
struct kernel_types *kernel_types_open(struct host_files host);
void kernel_types_free(struct kernel_types *types);

/* Whether it was there when this was opened. */
bool kernel_types_cover(const struct kernel_types *types, const char *module);

/* It looks in `module` first, and then in the other RDMA modules. */
struct kernel_function kernel_types_find_function(struct kernel_types *types, const char *module,
						  const char *name);

/* As the code of `user` has it. */
struct kernel_type kernel_types_find_struct(struct kernel_types *types,
					    const struct kernel_function *user, const char *name);
