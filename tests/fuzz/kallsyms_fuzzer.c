/* A copy of /proc/kallsyms, for a kernel and a module. */
#include "fuzzing.h"

#include "base/file.h"
#include "binary/catalog/catalog.h"
#include "binary/symbols/kallsyms.h"

static void name(struct catalog *catalog, const char *path, uint64_t start)
{
	struct mapped_file mapping = { .path = path,
				       .start = start,
				       .size = 0x10000,
				       .file_offset = start,
				       .in_kernel = true,
				       .executable = true };
	struct symbol_table table = { 0 };

	kallsyms_add_symbols(&table, catalog_find(catalog, &mapping));
	symbol_table_finish(&table);
	fuzzing_check_symbols(&table);
	symbol_table_free(&table);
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
