#pragma once

/* The child uses what it inherited and a link of its own, while the parent waits. */
void fork_a_child(void);
