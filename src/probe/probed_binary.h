/* A program, a library or the running kernel, opened to find places for probes in it. */
#pragma once

#include "base/error.h"
#include "base/interner.h"
#include "binary/binary.h"
#include "binary/elf/segments.h"

#include <elfutils/libdw.h>

struct probed_binary {
	bool is_kernel;
	const char *path; /* NULL for a kernel whose file is not at hand */
	const char *module; /* of the kernel, or NULL */
	const struct elf_file *code; /* with a path */
	struct segments segments;
	struct arena arena; /* for whatever is found in it */

	struct catalog *catalog;
	struct binary *binary;
	bool looked_for_dwarf;
	Dwarf *dwarf, *shared_dwarf;
	struct elf_file *shared_file;
	Dwarf_CFI *eh_frame;
};

/* Close them even if they fail. `vmlinux` and `module` may be NULL. */
bool probed_binary_open(struct probed_binary *binary, const char *path, struct error *error);
bool probed_binary_open_kernel(struct probed_binary *binary, const char *vmlinux,
			       const char *module, struct error *error);

/* NULL if it has none. */
Dwarf *probed_binary_dwarf(struct probed_binary *binary);

/* Of a symbol of any kind, or 0. */
uint64_t probed_binary_address_of(struct probed_binary *binary, const char *name);

/* Fails if the address is not in the file. */
bool probed_binary_offset_of(const struct probed_binary *binary, uint64_t address,
			     uint64_t *offset);

/* What a probe at `site` has to give after "@+" for a static variable. */
int64_t probed_binary_static_offset(const struct probed_binary *binary, uint64_t site,
				    uint64_t address);

/* As reports show them. */
void probed_binary_list_functions(struct probed_binary *binary, struct interner *names);

/* As FUNCTION or FUNCTION+OFFSET; or NULL. */
const char *probed_binary_describe(struct probed_binary *binary, uint64_t offset);

void probed_binary_close(struct probed_binary *binary);
