/* Loads the code that a user names. */
#pragma once

#include "base/error.h"

/* A name without a slash is looked for in the working folder, then in `folder` unless that is NULL,
 * and then where the dynamic linker looks. It stays loaded, as its exit handlers may need it. */
void *shared_object_open(const char *name, const char *folder, struct error *error);

/* NULL if it has no such symbol. */
void *shared_object_find(void *object, const char *symbol);
