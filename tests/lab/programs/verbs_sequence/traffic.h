/*
 * Requests that the kernel carries out. Each step waits until the link is quiet again, or else
 * closes it, so that no later result depends on timing.
 */
#pragma once

void use_link(void);
/* For a child process: the next step opens a link of its own. */
void forget_link(void);
