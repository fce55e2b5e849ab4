/* A copy of /proc/kallsyms, for a kernel and a module. */
#include "fuzzing.h"

#include "base/file.h"
#include "binary/catalog/catalog.h"
#include "binary/symbols/symbols.h"

static void name(struct catalog *catalog, const char *path, uint64_t start)
{
	struct mapped_file mapping = { .path = path,
				       .start = start,
				       .size = 0x10000,
				       .file_offset = start,
				       .in_kernel = true,
				       .executable = true };
	struct binary *binary = catalog_find(catalog, &mapping);

	fuzzing_check_symbols(&symbols_of(binary)->table);
	for (uint64_t address = start; address < start + mapping.size; address += 0x40) {
		const struct symbol *symbol = symbols_find(binary, address);

		if (symbol && (!*symbol->name || address < symbol->start || address >= symbol->end))
			abort();
	}
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	int fd = fuzzing_file(data, size);
	char *path = format_string("/proc/self/fd/%d", fd);
	struct catalog *catalog = catalog_new(&(struct catalog_settings){ .kallsyms = path });

	name(catalog, KERNEL_NAME "_text", 0xffffffff81000000);
	name(catalog, "[kvm]", 0xffffffffc0000000);
	catalog_free(catalog);
	free(path);
	file_close(fd);
	return 0;
}
