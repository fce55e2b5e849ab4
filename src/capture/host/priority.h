/* Among thousands of runnable threads, a recorder that takes its turn loses most samples. */
#pragma once

#include "base/error.h"

/* Puts the calling thread ahead of ordinary ones, as far as it may. No thread or process that it
 * starts inherits that. One that also draws or prints must not be able to starve its target. */
void priority_raise(bool only_records);

/* For a real-time priority that the user has chosen. */
bool priority_set(int priority, struct error *error);
