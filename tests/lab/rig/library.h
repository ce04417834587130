#pragma once

/* Each file in libraries/ defines this, and the program exits with its result. */
int library_run(void);
