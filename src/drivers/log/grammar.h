/* Finds the lines that the log drivers declare, wherever in a line they start. */
#pragma once

#include "trace/log_grammar.h"

extern const struct log_grammar drivers_log_grammar;
