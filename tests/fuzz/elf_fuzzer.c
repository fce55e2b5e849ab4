/* A whole binary: its segments, symbols, stubs and rules. Its DWARF is for libdw, and is not read.
 */
#include "fuzzing.h"

#include "base/file.h"
#include "binary/catalog/catalog.h"
#include "binary/files/locate.h"
#include "binary/go/go_table.h"
#include "binary/image/image.h"
#include "binary/rules/rules.h"
#include "binary/symbols/symbolize.h"
#include "probe/usdt.h"

enum { MOST_PLACES = 96 };

/* The file is mapped at 0, so that addresses are offsets. */
static const struct unwind_rule *find_rule(void *binary, uint64_t address)
{
	return rules_at(binary, address);
}

static bool follows_call(void *binary, uint64_t address)
{
	return rules_follows_call(binary, address);
}

static const struct unwind_rule *infer_rule(void *binary, uint64_t pc, bool after_call)
{
	return rules_infer(binary, pc - after_call, after_call);
}

static uint64_t call_target(void *context, uint64_t return_address)
{
	return rules_call_target(context, return_address);
}

static bool starts_fiber(void *binary, uint64_t address)
{
	return rules_starts_fiber(binary, address);
}

static void visit(struct binary *binary, const struct arch *arch, struct cursor file)
{
	static uint64_t version;
	struct address_space space = { .version = ++version,
				       .context = binary,
				       .find_rule = find_rule,
				       .follows_call = follows_call,
				       .infer_rule = infer_rule,
				       .call_target = call_target,
				       .starts_fiber = starts_fiber,
				       .end_of_code = file.left };
	static struct source_frames frames;
	uint64_t base = 0;

	image_address_of(binary, 0, &base);
	rules_go_layout(binary);
	for (size_t offset = 0; offset < file.left;
	     offset += 2 * (1 + file.left / 2 / MOST_PLACES)) {
		require(symbolize(binary, offset, (struct name_detail){ 0 }).count == 1);
		go_table_frames(image_go_table(binary), offset + base, true, &frames);
		follows_call(binary, offset);
		find_rule(binary, offset + 1);
		if (arch)
			fuzzing_walk(arch, &space, offset, file);
	}
}

static void read_probes(const char *path)
{
	struct probed_binary binary = { 0 };
	struct usdt_probes probes = { 0 };
	struct variables variables = { 0 };
	struct error error;

	if (probed_binary_open(&binary, path, &error))
		usdt_probes_of(binary.code, &binary.arena, &probes);
	array_for_each (probe, &probes)
		usdt_variables(&binary, probe, &variables);
	array_free(&variables);
	array_free(&probes);
	probed_binary_close(&binary);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	int fd = fuzzing_file(data, size);
	char *path = format_string("/proc/self/fd/%d", fd);
	struct catalog *catalog = catalog_new(&(struct catalog_settings){ 0 });
	struct binary *binary =
		catalog_find(catalog, &(struct mapped_file){ .path = path, .executable = true });

	unsetenv("DEBUGINFOD_URLS");

	const struct elf_file *code = locate_part(binary, PART_CODE);

	if (code)
		visit(binary, arch_of_elf(code->header.e_machine),
		      cursor_over(data, size, elf_file_is_swapped(code)));
	catalog_free(catalog);
	read_probes(path);
	free(path);
	file_close(fd);
	return 0;
}
