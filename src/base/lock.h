/* A mark that a file is in use. It lasts as long as the open file, and holds nobody up. */
#pragma once

enum lock_state { LOCK_FREE, LOCK_HELD, LOCK_UNSUPPORTED };

/* Where that fails, so does the test. */
void lock_hold(int fd);
enum lock_state lock_test(int fd);
