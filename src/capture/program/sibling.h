/* A rank may finish before another, which was given the same file to write, has even begun. */
#pragma once

#include <stdbool.h>

/* Whether `run` made the file for another rank of our job. Jobs with no id count as one. */
bool is_siblings_recording(const char *path);
