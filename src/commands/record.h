/* The whole of `record` after its flags, for commands that have others. */
#pragma once

#include "commands/recorder.h"

/* Records, says how it went, frees the recorder, and ends as the command did or returns that
 * status. */
int record_to_file(struct recorder *recorder, char **command);
