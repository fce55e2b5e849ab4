/* How often a recorder drains its rings. */
#pragma once

#include "record/recorder/recorder.h"

/* The longest that it may wait for a ring to wake it. */
int pace_wait_ms(const struct recorder *recorder);
