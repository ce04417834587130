/* Names for the numbers in a binary recording. Each table is loaded when first asked for. */
#pragma once

#include "trace/event.h"

struct symbol {
	struct span name;
	struct span module; /* empty for the kernel's own */
	uint64_t address;
	uint64_t size;
};

/* As the kernel's trace file has it: "<idle>" for 0, "<...>" if unknown. */
struct span trace_task_name(struct trace *trace, int32_t pid);

/* For a live source, which learns names as it goes. */
void trace_set_task_name(struct trace *trace, int32_t pid, struct span name);

bool trace_find_symbol(struct trace *trace, uint64_t address, struct symbol *symbol);

/* 0 if there is no such symbol. */
uint64_t trace_symbol_address(struct trace *trace, const char *name);

/* The constant string at a kernel address, or NULL. */
const char *trace_find_string(struct trace *trace, uint64_t address);

/* For a live source: the symbols and strings are loaded anew when they are next asked for. */
void trace_forget_addresses(struct trace *trace);

void names_free(struct names *names);
