/* A rank may finish before another, which was given the same file to write, has even begun. */
#pragma once

#include <stdbool.h>

/*
 * Whether `run` made the file for another rank of our job; jobs with no id count as one. A file
 * that `is_named_by_job` may also be of an earlier step or try, which has the same id.
 */
bool is_siblings_recording(const char *path, bool is_named_by_job);
