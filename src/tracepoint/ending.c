/* What processes can tell `run` about their own ends and each other's. */
#include <errno.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tracepoint/internal.h"

enum { MOST_LOOKED_AT = 32 };

bool rdmatrace_says_exit_itself;

/* NULL unless this process has joined. A child of vfork has its parent's memory. */
static struct shared_member *own_member(void)
{
	if (!rdmatrace_process || atomic_load(&rdmatrace_process->pid) != getpid())
		return NULL;
	return &rdmatrace_session->blocks[rdmatrace_process->member].member;
}

/* NULL if the block is none. */
static struct shared_member *member_at(uint32_t index)
{
	struct shared_block *block = &rdmatrace_session->blocks[index];

	return block->state == BLOCK_MEMBER ? &block->member : NULL;
}

static uint32_t block_count(void)
{
	return rdmatrace_session ? (uint32_t)min_u64(rdmatrace_session->block_limit, MAX_BLOCKS)
				 : 0;
}

static void set_last_word(struct shared_member *member, uint32_t last_word)
{
	atomic_store(&member->last_word, last_word);
	wake_run();
}

bool rdmatrace_say(uint32_t last_word)
{
	struct shared_member *member = own_member();

	if (member)
		set_last_word(member, last_word);
	return member;
}

void rdmatrace_say_of_child(int pid, uint32_t last_word)
{
	struct stat pids = { 0 };
	int saved = errno;

	for (uint32_t i = 0; i < block_count(); i++) {
		struct shared_member *member = member_at(i);

		if (member && member->pid == pid && member->last_word != LAST_WORD_EXEC &&
		    !stat("/proc/self/ns/pid", &pids) && member->pid_namespace == pids.st_ino)
			set_last_word(member, last_word);
	}
	errno = saved;
}

void rdmatrace_say_stop(int target, int signal)
{
	struct stat pids = { 0 };
	int saved = errno;

	for (uint32_t i = 0; i < block_count(); i++) {
		const struct shared_member *member = member_at(i);
		struct shared_stop *stop = &rdmatrace_session->stops[i];

		if (!member || stop->sent_at ||
		    (target > 0 ? member->pid != target || target == getpid()
				: getpgid(member->pid) != (target ? -target : getpgrp())) ||
		    stat("/proc/self/ns/pid", &pids) || member->pid_namespace != pids.st_ino)
			continue;
		stop->signal = (uint32_t)signal;
		atomic_store(&stop->sent_at, rdmatrace_clock());
	}
	errno = saved;
}

void rdmatrace_look_around(void (*visit)(int pid, bool is_alive, void *context), void *context)
{
	const struct shared_member *own = own_member();
	int saved = errno, left = MOST_LOOKED_AT;

	for (uint32_t i = 0; own && left && i < block_count(); i++) {
		const struct shared_member *member = member_at(i);
		char path[32], first;

		if (!member || member->pid == own->pid ||
		    member->pid_namespace != own->pid_namespace)
			continue;
		/* This link is the first thing that a dying process loses. */
		snprintf(path, sizeof(path), "/proc/%d/exe", member->pid);

		bool is_alive = readlink(path, &first, 1) >= 0;

		if (is_alive || errno == ENOENT)
			visit(member->pid, is_alive, context);
		left--;
	}
	errno = saved;
}
