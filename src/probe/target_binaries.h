/* Finds binaries by name, and those that a target runs. All paths are kept in the arena. */
#pragma once

#include "base/arena.h"
#include "base/text_list.h"
#include "capture/target/target.h"

/* A path, a program on the PATH, or a library such as "libc". Else it gives `name` back. */
const char *binary_named(struct arena *arena, const char *name);

/* Appends, each once: the programs among a command's words, with their interpreters and libraries;
 * and all that the target's processes have mapped. `target` may be NULL. */
void target_binaries_list(struct arena *arena, const struct target *target, char *const *command,
			  struct text_list *paths);
