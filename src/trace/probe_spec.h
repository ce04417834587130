/*
 * An event that the kernel lacks, described so that a recorder can define it as a kprobe.
 *
 * Each field is "NAME=PATH:FORM". FORM is u, s or x for a number of the member's own size, or
 * string. PATH begins with the name of a parameter, or with $retval, and goes on with:
 *
 *   .member            through a pointer, or within a struct
 *   [N]                an element; N is a number or RLIMIT_MEMLOCK
 *   (type)             it points to, or is, a `struct type`
 *   (user type)        the same, in the process's memory
 *   (type.member)      it points to that member of a `struct type`
 */
#pragma once

/* Recordings file every probe under this system, whatever its group was in the kernel. */
#define PROBE_SYSTEM "rdmatrace_probe"

/* A field of this name holds a process, which the recorder then looks up. */
#define PROBE_OWNER_FIELD "proc"

struct probe_spec {
	const char *module;
	const char *function;
	const char *const *fields; /* ends with NULL; with $retval, it fires on return */
	const char *filter;	   /* may be NULL; it only saves space, so readers check again */
};
