/* When and how a recorder samples with ptrace, in place of perf events. */
#pragma once

#include "record/recorder/recorder.h"

/* Sets `uses_ptrace` if perf events are denied and it can do all that was asked for. Fails if the
 * user asked for it, and it cannot. */
bool ptrace_mode_choose(struct recorder *recorder, struct error *error);

/* In place of opening the events. The command has been forked. */
bool ptrace_mode_prepare(struct recorder *recorder, struct error *error);

/* The output is open, and the command has yet to start. */
void ptrace_mode_start(struct recorder *recorder);
