/* The types and functions of one module, or of the kernel itself, in whichever format. */
#pragma once

#include "capture/host/host.h"

/* Means something only to its source. 0 is none, or void. */
typedef uintptr_t type_id;

enum type_kind { KIND_OTHER, KIND_POINTER, KIND_ARRAY, KIND_COMPOSITE, KIND_DECLARED };

/* Of a type without its typedefs and qualifiers. */
struct type_shape {
	enum type_kind kind;
	type_id id;
	const char *name; /* of one that is only declared */
	uint64_t size;	  /* 0 if it has none */
	type_id inner;	  /* what it points to, holds or returns */
	uint64_t length;  /* of an array; 0 if it is flexible */
};

/* A member, or a function's parameter. */
struct type_part {
	const char *name; /* empty if it has none */
	type_id type;
	uint64_t offset;
	bool is_bit_field;
};

/* Readers embed this. */
struct type_source {
	/* A function or a struct that the source itself defines. */
	type_id (*find)(struct type_source *source, const char *name, bool is_function);
	struct type_shape (*shape)(struct type_source *source, type_id id);
	/* False past the last. */
	bool (*part)(struct type_source *source, type_id whole, size_t index,
		     struct type_part *part);
	void (*free)(struct type_source *source);
};

/* Each gives NULL if there is none that can be read. A module's BTF builds on that of vmlinux. */
struct type_source *btf_types_open(struct host_files host, const char *module,
				   struct type_source *vmlinux);
/* Only from a file with the build id of the module that is loaded. */
struct type_source *dwarf_types_open(struct host_files host, const char *module);
