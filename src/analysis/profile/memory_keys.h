/* The sort keys about the data that a sample accesses. */
#pragma once

#include "analysis/profile/sort_keys.h"

/* NULL after the last. */
const struct sort_key *memory_key_at(size_t index);
