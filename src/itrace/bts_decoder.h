/* Branch Trace Store: both ends of every taken branch, with no times. */
#pragma once

#include "itrace/path.h"

/* Adds all steps of the path's chunk. */
void bts_decode(struct path *path);
