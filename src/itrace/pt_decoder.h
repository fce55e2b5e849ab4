/* Intel Processor Trace. libipt reads the packets, keeps the time and ties events to addresses.
 * Following the code between them is done here, from blocks that all threads share. */
#pragma once

#include "itrace/path.h"

/* Adds more steps to the path, or ends it. libipt must be loaded. */
void pt_decode(struct path *path);

/* For a path that has not ended. */
void pt_abandon(struct path *path);
