/*
 * The calls that start a program. A wrapper that sets LD_PRELOAD or ASAN_OPTIONS means to add to
 * them, so what `run` put there is put back, until the program has loaded. Any program that then
 * fails to load the tracer is named in the trace. These run after vfork too, so nothing here
 * allocates.
 */
#include <stdarg.h>
#include <unistd.h>

#include "tracepoint/runtime.h"
#include "tracepoint/shared.h"
#include "verbs/forks.h"
#include "verbs/modules.h"
#include "verbs/real.h"
#include "verbs/rings.h"

#define PRELOAD "LD_PRELOAD="
#define ASAN "ASAN_OPTIONS="

struct launch {
	int (*go)(const struct launch *launch, char *const *environment);
	const char *file;
	char *const *arguments;
	bool searches;
	pid_t *child; /* The rest is for posix_spawn. */
	const posix_spawn_file_actions_t *actions;
	const posix_spawnattr_t *attributes;
};

/* The last one, as the loader takes it. NULL if it is not set. */
static const char *entry_of(char *const *environment, const char *prefix)
{
	const char *found = NULL;

	for (; environment && *environment; environment++)
		if (strncmp(*environment, prefix, strlen(prefix)) == 0)
			found = *environment;
	return found;
}

/* The space marks our part for take_back(). Both variables allow it between items. */
static void put_first(char *to, const char *prefix, const char *item, const char *old_entry)
{
	const char *rest = old_entry ? old_entry + strlen(prefix) : "";

	stpcpy(stpcpy(stpcpy(stpcpy(to, prefix), item), " "), rest);
}

/* A wrapper may well start itself again and again until it finds the value that it set. */
static void take_back(const char *prefix, const char *item)
{
	/* Not getenv, of which bash has its own. */
	const char *entry = entry_of(environ, prefix);
	char *value = entry ? (char *)entry + strlen(prefix) : NULL;
	size_t length = strlen(item);

	if (!value || strncmp(value, item, length) != 0 || value[length] != ' ')
		return;
	size_t kept = strlen(value) - length - 1;
	memmove(value, value + length + 1, kept);
	memset(value + kept, 0, length + 1);
}

static int go_mended(const struct launch *launch, char *const *environment, const char *tracer,
		     const char *preload, const char *options)
{
	size_t count = 0, kept = 0;

	while (environment[count])
		count++;
	char *mended[count + 2];
	char new_preload[strlen(preload) + strlen(tracer) + 2];
	char new_options[(options ? strlen(options) : sizeof(ASAN)) + sizeof(ASAN_AFTER_US) + 1];
	bool has_options = options && strstr(options, ASAN_AFTER_US);

	put_first(new_preload, PRELOAD, tracer, preload);
	put_first(new_options, ASAN, ASAN_AFTER_US, options);
	for (; kept < count; kept++) {
		mended[kept] = environment[kept];
		if (mended[kept] == preload && !strstr(preload, tracer))
			mended[kept] = new_preload;
		else if (mended[kept] == options && !has_options)
			mended[kept] = new_options;
	}
	if (!options)
		mended[kept++] = new_options;
	mended[kept] = NULL;
	return launch->go(launch, mended);
}

/* An environment without LD_PRELOAD, or without the way to `run`, is meant to be so. */
static int go(const struct launch *launch, char *const *environment)
{
	const char *preload = entry_of(environment, PRELOAD),
		   *options = entry_of(environment, ASAN);
	const char *tracer = own_module()->l_name;

	if (!rdmatrace_start() || !preload || !entry_of(environment, SESSION_VARIABLE "=") ||
	    (strstr(preload, tracer) && options && strstr(options, ASAN_AFTER_US)))
		return launch->go(launch, environment);
	return go_mended(launch, environment, tracer, preload, options);
}

static int replace(const struct launch *launch, char *const *environment)
{
	return launch->searches ? REAL(execvpe)(launch->file, launch->arguments, environment)
				: REAL(execve)(launch->file, launch->arguments, environment);
}

static int execute(const char *file, char *const *arguments, char *const *environment,
		   bool searches)
{
	int ticket = rdmatrace_expect_program(file, getpid());

	if (rdmatrace_say(LAST_WORD_EXEC))
		rings_take_stock();
	fork_set_replaced(true);
	int result =
		go(&(struct launch){ replace, file, arguments, .searches = searches }, environment);

	fork_set_replaced(false);
	rdmatrace_say(LAST_WORD_NONE);
	rdmatrace_cancel_program(ticket);
	return result;
}

int hook_execve(const char *file, char *const *arguments, char *const *environment)
{
	return execute(file, arguments, environment, false);
}

int hook_execvpe(const char *file, char *const *arguments, char *const *environment)
{
	return execute(file, arguments, environment, true);
}

int hook_execv(const char *file, char *const *arguments)
{
	return execute(file, arguments, environ, false);
}

int hook_execvp(const char *file, char *const *arguments)
{
	return execute(file, arguments, environ, true);
}

enum form { FORM_PLAIN, FORM_SEARCHING, FORM_WITH_ENVIRONMENT };

static int execute_list(const char *file, const char *first, va_list rest, enum form form)
{
	size_t count = 1;
	va_list counting;

	va_copy(counting, rest);
	for (const char *at = first; at; at = va_arg(counting, const char *))
		count++;
	va_end(counting);

	char *arguments[count];

	arguments[0] = (char *)first;
	for (size_t i = 1; i < count; i++)
		arguments[i] = va_arg(rest, char *);
	return execute(file, arguments,
		       form == FORM_WITH_ENVIRONMENT ? va_arg(rest, char *const *) : environ,
		       form == FORM_SEARCHING);
}

#define DEFINE_LIST_HOOK(name, form)                                \
	int hook_##name(const char *file, const char *first, ...)   \
	{                                                           \
		va_list rest;                                       \
		va_start(rest, first);                              \
		int result = execute_list(file, first, rest, form); \
		va_end(rest);                                       \
		return result;                                      \
	}

DEFINE_LIST_HOOK(execl, FORM_PLAIN)
DEFINE_LIST_HOOK(execlp, FORM_SEARCHING)
DEFINE_LIST_HOOK(execle, FORM_WITH_ENVIRONMENT)

static int make_child(const struct launch *launch, char *const *environment)
{
	posix_spawn_function *real = launch->searches ? REAL(posix_spawnp) : REAL(posix_spawn);

	return real(launch->child, launch->file, launch->actions, launch->attributes,
		    launch->arguments, environment);
}

static int spawn(const struct launch *launch, char *const *environment)
{
	int ticket = rdmatrace_expect_program(launch->file, 0), error = go(launch, environment);

	if (error)
		rdmatrace_cancel_program(ticket);
	return error;
}

int hook_posix_spawn(pid_t *child, const char *file, const posix_spawn_file_actions_t *actions,
		     const posix_spawnattr_t *attributes, char *const *arguments,
		     char *const *environment)
{
	return spawn(
		&(struct launch){ make_child, file, arguments, false, child, actions, attributes },
		environment);
}

int hook_posix_spawnp(pid_t *child, const char *file, const posix_spawn_file_actions_t *actions,
		      const posix_spawnattr_t *attributes, char *const *arguments,
		      char *const *environment)
{
	return spawn(
		&(struct launch){ make_child, file, arguments, true, child, actions, attributes },
		environment);
}

/* These two take the process's own environment, which is not ours to mend. */
int hook_system(const char *command)
{
	int ticket = rdmatrace_expect_program("sh", 0), status = REAL(system)(command);

	if (status == -1)
		rdmatrace_cancel_program(ticket);
	return status;
}

FILE *hook_popen(const char *command, const char *mode)
{
	int ticket = rdmatrace_expect_program("sh", 0);
	FILE *stream = REAL(popen)(command, mode);

	if (!stream)
		rdmatrace_cancel_program(ticket);
	return stream;
}

__attribute__((constructor)) static void arrive(void)
{
	rdmatrace_program_arrived();
	take_back(PRELOAD, own_module()->l_name);
	take_back(ASAN, ASAN_AFTER_US);
}
