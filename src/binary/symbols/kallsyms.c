#include "binary/symbols/kallsyms.h"

#include "base/draft.h"
#include "base/file.h"
#include "base/running_kernel.h"
#include "base/text.h"
#include "binary/files/buildid_cache.h"
#include "binary/files/catalog_state.h"
#include "binary/symbols/kallsyms_list.h"

#include <ctype.h>
#include <sys/stat.h>
#include <unistd.h>

/* The list gives no sizes. This keeps the last symbol before a gap from claiming all of it. */
enum { LARGEST_FUNCTION = 1024 * 1024, PAGE_SIZE_AT_LEAST = 4096, SHORTEST_LIST = 64 * 1024 };

struct kallsyms {
	struct kallsyms_list list;
	char *cached_path, *complaint;
	struct kallsyms_source source;
};

static void forget(struct kallsyms *kallsyms)
{
	kallsyms_list_free(&kallsyms->list);
	kallsyms->source = (struct kallsyms_source){ .kernel_id = kallsyms->source.kernel_id };
}

static bool read_from(struct kallsyms *kallsyms, const char *path)
{
	forget(kallsyms);
	if (!path || !(path == kallsyms->cached_path ? kallsyms_list_read_copy
						     : kallsyms_list_read)(&kallsyms->list, path))
		return false;
	kallsyms->source.path = path;
	kallsyms->source.is_hidden = kallsyms->list.is_hidden;
	if (!kallsyms->list.lines.count)
		kallsyms->source.problem =
			kallsyms->list.is_hidden
				? "the kernel's symbols are hidden: kallsyms lists them at address 0\n"
				  "  Run as root, or see kernel.kptr_restrict"
				: "the kallsyms file has no lines of the form ADDRESS TYPE NAME";
	return true;
}

static bool is_named(const struct kallsyms *kallsyms, const struct kallsyms_line *line,
		     const char *name)
{
	return kallsyms_word_is(kallsyms_list_name(&kallsyms->list, line), name);
}

static const char *copy_name(struct binary *binary, const struct kallsyms *kallsyms,
			     const struct kallsyms_line *line)
{
	struct cursor name = kallsyms_list_name(&kallsyms->list, line);

	return arena_copy_text(&binary->arena, (const char *)name.at, name.left);
}

static bool read_cached(struct kallsyms *kallsyms)
{
	if (!read_from(kallsyms, kallsyms->cached_path))
		return false;
	if (!kallsyms->list.is_whole)
		kallsyms->complaint =
			format_string("%s, the copy of the recorded kernel's symbols, is damaged\n"
				      "  Give them with --kallsyms or --vmlinux",
				      kallsyms->cached_path);
	return kallsyms->source.is_from_cache = kallsyms->list.is_whole;
}

static void repair_cached(const struct kallsyms *kallsyms)
{
	const struct draft_settings settings = { kallsyms->cached_path, .is_private = true };
	struct buffer text = { 0 };
	struct error ignored;
	struct draft draft;

	if (draft_open(&draft, settings, &ignored) && file_read("/proc/kallsyms", &text) &&
	    file_write_all(draft.fd, text.items, text.count))
		draft_publish(&draft, &ignored);
	draft_close(&draft);
	array_free(&text);
}

/* Another build, or another boot, would not both start and end at the same addresses. */
static bool fits_mapping(const struct kallsyms *kallsyms, const struct binary *kernel)
{
	const struct mapped_file *mapping = &kernel->origin;
	const char *reference = kallsyms_reference_symbol(kernel);
	bool starts = false, ends = false;

	array_for_each (line, &kallsyms->list.lines) {
		starts |= line->address == mapping->file_offset &&
			  is_named(kallsyms, line, reference);
		if (line->address == mapping->start + mapping->size) {
			struct cursor name = kallsyms_list_name(&kallsyms->list, line);

			ends |= kallsyms_word_is(cursor_slice(name, 0, size_min(name.left, 2)),
						 "_e");
		}
	}
	return starts && ends;
}

static bool read_first_choice(struct kallsyms *kallsyms, const struct catalog *catalog)
{
	const struct catalog_settings *settings = &catalog->settings;
	struct build_id *recorded = &kallsyms->source.kernel_id;
	const struct binary *kernel = NULL;
	bool has_modules = false;

	array_for_each (binary, &catalog->binaries) {
		if ((*binary)->kind == BINARY_KERNEL)
			*recorded = (kernel = *binary)->origin.build_id;
		has_modules |= (*binary)->kind == BINARY_MODULE;
	}
	if (settings->kallsyms)
		return read_from(kallsyms, settings->kallsyms);
	if (kernel && !recorded->size && settings->may_be_this_kernel)
		return read_from(kallsyms, "/proc/kallsyms") && fits_mapping(kallsyms, kernel);

	struct build_id running = running_kernel_build_id();
	bool is_running = recorded->size ? build_id_equals(recorded, &running)
					 : settings->same_kernel_release;

	kallsyms->cached_path = buildid_cache_path(settings->buildid_dir, recorded, "kallsyms");
	/* The copy is ten times as quick to read, but lacks modules loaded since it was made. */
	if (!(is_running && has_modules) && read_cached(kallsyms))
		return true;
	if (!is_running || !read_from(kallsyms, "/proc/kallsyms"))
		return false;
	if (kallsyms->complaint && kallsyms->list.is_whole)
		repair_cached(kallsyms);
	return true;
}

static void explain_absence(struct kallsyms *kallsyms)
{
	forget(kallsyms);
	kallsyms->source.problem = kallsyms->complaint
					   ? kallsyms->complaint
					   : "the recorded kernel is not the running one\n"
					     "  Give its symbols with --kallsyms or --vmlinux";
}

static const struct kallsyms *kallsyms_of(struct catalog *catalog)
{
	pthread_mutex_lock(&catalog->kallsyms_lock);
	if (!catalog->kallsyms) {
		catalog->kallsyms = allocate_zeroed(1, sizeof *catalog->kallsyms);
		if (!read_first_choice(catalog->kallsyms, catalog))
			explain_absence(catalog->kallsyms);
	}
	pthread_mutex_unlock(&catalog->kallsyms_lock);
	return catalog->kallsyms;
}

const char *kallsyms_reference_symbol(const struct binary *kernel)
{
	const char *bracket = strchr(kernel->origin.path, ']');

	return bracket && kernel->origin.file_offset ? bracket + 1 : "";
}

static uint64_t kernel_shift(const struct kallsyms *kallsyms, const struct binary *kernel)
{
	const char *reference = kallsyms_reference_symbol(kernel);

	if (!*reference)
		return 0;
	array_for_each (line, &kallsyms->list.lines)
		if (!line->is_in_module && is_named(kallsyms, line, reference))
			return kernel->origin.file_offset - line->address;
	return 0;
}

/* A kernel is moved at boot by whole large pages, and within its part of the address space. Another
 * build for the same machine cannot be told this way. */
static bool is_of_another_kernel(const struct binary *kernel, uint64_t shift)
{
	uint64_t recorded = kernel->origin.file_offset, listed = recorded - shift;
	bool is_wide = recorded > UINT32_MAX;

	return is_wide != (listed > UINT32_MAX) || shift % (is_wide ? 64 << 10 : 2 << 20);
}

static bool is_of_module(const struct kallsyms *kallsyms, const struct kallsyms_line *line,
			 const struct binary *module)
{
	return line->is_in_module &&
	       kallsyms_word_is(kallsyms_list_module(&kallsyms->list, line), module->short_name);
}

/* A module's code starts on the first page of its mapping, wherever that is in this boot. */
static uint64_t module_shift(const struct kallsyms *kallsyms, const struct binary *module)
{
	uint64_t lowest = UINT64_MAX;

	array_for_each (line, &kallsyms->list.lines)
		if (line->is_code && is_of_module(kallsyms, line, module) && line->address < lowest)
			lowest = line->address;
	if (!kallsyms->source.is_from_cache && lowest - module->origin.start < module->origin.size)
		return 0;
	return module->origin.start - (lowest - lowest % PAGE_SIZE_AT_LEAST);
}

uint64_t kallsyms_shift_of(struct binary *binary)
{
	const struct kallsyms *kallsyms = kallsyms_of(binary->catalog);

	return binary->kind == BINARY_MODULE ? module_shift(kallsyms, binary)
					     : kernel_shift(kallsyms, binary);
}

/* What is not a function still ends the one before it. */
static struct symbol symbol_of(struct binary *binary, const struct kallsyms *kallsyms,
			       const struct kallsyms_line *line, uint64_t shift)
{
	uint64_t start = line->address + shift;
	uint64_t room =
		UINT64_MAX - start < LARGEST_FUNCTION ? UINT64_MAX - start : LARGEST_FUNCTION;

	return (struct symbol){ .start = start,
				.end = line->is_code ? start + room : start,
				.name = copy_name(binary, kallsyms, line),
				.unsized = true };
}

void kallsyms_add_symbols(struct symbol_table *table, struct binary *module)
{
	const struct kallsyms *kallsyms = kallsyms_of(module->catalog);
	uint64_t shift = module_shift(kallsyms, module);

	array_for_each (line, &kallsyms->list.lines)
		if (is_of_module(kallsyms, line, module))
			array_push(&table->symbols, symbol_of(module, kallsyms, line, shift));
	if (!module->problem)
		module->problem = kallsyms->source.problem;
}

void kernel_symbols_open(struct kernel_symbols *symbols, struct binary *kernel)
{
	const struct kallsyms *kallsyms = kallsyms_of(kernel->catalog);

	symbols->shift = kernel_shift(kallsyms, kernel);
	if (is_of_another_kernel(kernel, symbols->shift)) {
		kernel->problem = "the kallsyms file is of another kernel than the recorded one\n"
				  "  Give that kernel's with --kallsyms or --vmlinux";
		return;
	}
	symbols->kallsyms = kallsyms;
	symbols->kernel = kernel;
	if (!kernel->problem)
		kernel->problem = kallsyms->source.problem;
}

/* BPF programs and trampolines have no mapping, and their addresses hold for one boot. */
static bool counts_for_kernel(const struct kernel_symbols *symbols,
			      const struct kallsyms_line *line)
{
	return !line->is_in_module || (!symbols->shift && !symbols->kallsyms->source.is_from_cache);
}

/* Of several names for one address, it is the last of a function. `after` follows the address. */
static const struct kallsyms_line *function_before(const struct kernel_symbols *symbols,
						   const struct kallsyms_line *after)
{
	const struct kallsyms_line *nearest = NULL;

	for (const struct kallsyms_line *line = after;
	     line != symbols->kallsyms->list.lines.items;) {
		if (!counts_for_kernel(symbols, --line))
			continue;
		if (nearest && line->address != nearest->address)
			break;
		if ((nearest = line)->is_code)
			return line;
	}
	return NULL;
}

const struct symbol *kernel_symbols_find(struct kernel_symbols *symbols, uint64_t address)
{
	const struct kallsyms_list *list = &symbols->kallsyms->list;
	size_t next = kallsyms_list_count_up_to(list, address - symbols->shift);
	const struct kallsyms_line *line =
		next ? function_before(symbols, list->lines.items + next) : NULL;

	if (!line)
		return NULL;

	uint32_t index = map_number(&symbols->by_line, line->name_at, 0, symbols->found.count);

	if (index == symbols->found.count) {
		struct symbol symbol =
			symbol_of(symbols->kernel, symbols->kallsyms, line, symbols->shift);

		while (next < list->lines.count &&
		       !counts_for_kernel(symbols, &list->lines.items[next]))
			next++;
		if (next < list->lines.count &&
		    list->lines.items[next].address - line->address < symbol.end - symbol.start)
			symbol.end = list->lines.items[next].address + symbols->shift;
		array_push(&symbols->found,
			   memcpy(arena_allocate(&symbols->kernel->arena, sizeof symbol), &symbol,
				  sizeof symbol));
	}

	const struct symbol *found = symbols->found.items[index];

	return address >= found->start && address < found->end ? found : NULL;
}

void kernel_symbols_free(struct kernel_symbols *symbols)
{
	map_free(&symbols->by_line);
	array_free(&symbols->found);
}

/* A list may have only the marks between sections, so one that is far off says nothing. */
const char *kallsyms_variable_at(struct binary *kernel, uint64_t address, uint64_t *offset)
{
	if (address < kernel->origin.start)
		return NULL;

	const struct kallsyms *kallsyms = kallsyms_of(kernel->catalog);

	address -= kernel_shift(kallsyms, kernel);

	size_t count = kallsyms_list_count_up_to(&kallsyms->list, address);
	const struct kallsyms_line *nearest = count ? &kallsyms->list.lines.items[count - 1] : NULL;

	if (!nearest || nearest->is_in_module || nearest->is_code ||
	    address - nearest->address >= PAGE_SIZE_AT_LEAST)
		return NULL;
	*offset = address - nearest->address;
	return !*offset || *kallsyms_list_name(&kallsyms->list, nearest).at != '_'
		       ? copy_name(kernel, kallsyms, nearest)
		       : NULL;
}

bool kallsyms_copy_looks_whole(const char *path)
{
	int fd = file_open_regular(path);
	struct stat status;
	char first = 0, last = 0;
	bool is_whole = fd >= 0 && fstat(fd, &status) == 0 && status.st_size > SHORTEST_LIST &&
			pread(fd, &first, 1, 0) == 1 && isxdigit((unsigned char)first) &&
			pread(fd, &last, 1, status.st_size - 1) == 1 && last == '\n';

	file_close(fd);
	return is_whole;
}

struct kallsyms_source kallsyms_source_of(struct catalog *catalog)
{
	return kallsyms_of(catalog)->source;
}

void kallsyms_free(struct kallsyms *kallsyms)
{
	if (!kallsyms)
		return;
	kallsyms_list_free(&kallsyms->list);
	free(kallsyms->cached_path);
	free(kallsyms->complaint);
	free(kallsyms);
}
