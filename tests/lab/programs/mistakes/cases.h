/* What a case is, and how it tells the truth about itself. */
#pragma once

#include <errno.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

/* What a program may see, apart from an errno, a status or a signal. */
enum { NOTHING = -1, WRONG_BYTES = -2, HANGS = -3 };

struct mistake {
	const char *name;
	/* Returns what the program saw. That must be `expected`, or 0 in the healthy twin. */
	int (*run)(void);
	int expected;
	const char *rule;
	const char *call; /* NULL unless one call fails or blocks. */
};

#define REFUSED(call) "operation-failed", #call

/* Each ends with an empty row. */
extern const struct mistake limit_mistakes[], state_mistakes[], post_mistakes[], busy_mistakes[],
	peer_mistakes[], window_mistakes[], event_mistakes[], memory_mistakes[], server_mistakes[],
	cm_mistakes[];

/* The other process of server_mistakes. */
void serve(int link);

extern bool healthy;

void run_case(const struct mistake *mistake);
/* Whether this case is running: as the mistake or its twin, and as the mistake. */
bool is(const char *name);
bool making(const char *name);

/* Where the fault is, and the words that a finding must have. A QP number or key of 0 is none. */
__attribute__((format(printf, 4, 5))) void blame(const char *function, uint32_t qpn, uint32_t key,
						 const char *words, ...);
/* Comes after blame() and before the call that blocks. It does nothing in a twin. */
void expect_hang(void);

void sleep_ms(unsigned ms);
int wait_status(pid_t child);
/* The errno of a call that returns an object, or of one that returns -1. */
int error_unless(bool succeeded);
