/* The few of the kernel's types that a BPF object uses.
 *
 * libbpf fits a program to the kernel by searching all of its types, once for each that the program
 * names. That takes longer than all the rest of starting. So it is given only those, and they are
 * kept in the cache. */
#pragma once

#include <stdbool.h>

struct btf;

/* Writes them to `fd`, as BTF. `own` is the object's. Fails if the kernel has none. */
bool kernel_program_write_types(struct btf *own, int fd);
