/* Saves a capture as a trace.dat: all of it as it comes, or only its latest part when asked. */
#pragma once

#include "capture/kernel/capture.h"

struct recorder;

/* Once the events are enabled. A `ring_size` of 0 keeps everything. No file changes yet. */
struct recorder *recorder_open(struct capture *capture, const char *path, uint64_t ring_size,
			       struct error *error);

/* Whether the path is a pipe or a device, and so cannot be read back. */
bool recorder_is_stream(const struct recorder *recorder);

/* The path, or the name that was taken instead because another recorder has it. */
const char *recorder_path(const struct recorder *recorder);

/* For when the start has succeeded: from here on, the path holds this recording. */
int recorder_publish(struct recorder *recorder, struct error *error);

/* Makes what has been drained last through a crash. Does nothing with a ring. */
int recorder_flush(struct recorder *recorder, struct error *error);

/* The same, and marks the file as a snapshot. Not for a ring. */
int recorder_snapshot(struct recorder *recorder, struct error *error);

/* Writes the finished file. Only a ring can do so again. */
int recorder_save(struct recorder *recorder, struct error *error);

/* The kernel's events that it holds, and the bytes that they take now and took when saved. */
uint64_t recorder_events(const struct recorder *recorder);
uint64_t recorder_size(const struct recorder *recorder);
uint64_t recorder_saved_size(const struct recorder *recorder);

void recorder_free(struct recorder *recorder);
