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
 *
 * A FORM with a size, such as x64, goes with $argN or $retval alone. It needs no types.
 */
#pragma once

/* Recordings file every probe under this system, whatever its group was in the kernel. */
#define PROBE_SYSTEM "rdmatrace_probe"

/* A field of this name holds a process, which the recorder then looks up. */
#define PROBE_OWNER_FIELD "proc"

struct probe_spec {
	const char *module; /* without which nothing calls the function; another may hold it */
	const char *function;
	const char *const *fields; /* ends with NULL; with $retval, it fires on return */
	const char *filter;	   /* may be NULL; it only saves space, so readers check again */
	const char *failures;	   /* the filter for when only those are wanted */
	const char *shows;	   /* what is lost without it, to follow "cannot trace" */
	const char *stands_in_for; /* an event; it is only set where that one cannot be */
};

/* For a driver's event. What follows the function sets the other members by name. */
#define KPROBE(in, at, ...)                                   \
	.probe = &(const struct probe_spec)                   \
	{                                                     \
		.module = (in), .function = (at), __VA_ARGS__ \
	}
#define FETCHES(...) .fields = ((const char *const[]){ __VA_ARGS__, NULL })
