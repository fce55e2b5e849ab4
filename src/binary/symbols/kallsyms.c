#include "binary/symbols/kallsyms.h"

#include "base/draft.h"
#include "base/file.h"
#include "base/parallel.h"
#include "base/running_kernel.h"
#include "base/text.h"
#include "binary/files/buildid_cache.h"
#include "binary/files/catalog_state.h"

#include <ctype.h>
#include <sys/stat.h>
#include <unistd.h>

/* The list gives no sizes. This keeps the last symbol before a gap from claiming all of it. */
enum { LARGEST_FUNCTION = 1024 * 1024, PAGE_SIZE_AT_LEAST = 4096, SHORTEST_LIST = 64 * 1024 };

enum { PARTS = 2, USUAL_LINE_LENGTH = 32 /* or more */ };

struct line {
	uint64_t address;
	const char *name;
	const char *module; /* with its brackets, or NULL */
	bool is_code;
};

struct lines {
	struct line *items;
	size_t count, capacity;
};

struct kallsyms {
	struct buffer text;
	struct lines lines;
	bool is_whole;
	char *cached_path, *complaint;
	struct kallsyms_source source;
};

/* Most reports wait for some 100,000 lines, so two CPUs parse a part each. */
struct part {
	char *text, *end;
	struct lines lines;
	bool is_damaged, has_end, has_hidden;
};

static bool is_blank(char letter)
{
	return letter == ' ' || letter == '\t';
}

/* The words are too short for strcspn to pay. */
static char *next_word(char **line)
{
	char *word = *line;

	while (is_blank(*word))
		word++;

	char *end = word;

	while ((unsigned char)*end > ' ')
		end++;
	*line = is_blank(*end) ? end + 1 : end;
	*end = '\0';
	return word;
}

static bool parse_address(char **line, uint64_t *address)
{
	char *at = *line;
	uint64_t sum = 0;

	while (is_blank(*at))
		at++;
	/* Without a branch on each digit's kind, which cannot be predicted. */
	for (; isxdigit((unsigned char)*at); at++)
		sum = sum << 4 | (uint64_t)((*at & 0xf) + 9 * (*at >> 6));
	*address = sum;
	*line = at;
	return is_blank(*at);
}

/* ADDRESS TYPE NAME [MODULE] */
static void parse_line(struct part *part, char *text)
{
	struct line line;
	bool has_address = parse_address(&text, &line.address);
	const char *type = next_word(&text);

	line.name = next_word(&text);
	line.module = next_word(&text);
	part->is_damaged |= !has_address || !*line.name;
	if (!has_address || !*line.name || *line.name == '$') /* ARM's marks for kinds of code */
		return;
	if (*line.module != '[')
		line.module = NULL;
	line.is_code = (*type | 0x20) == 't' || (*type | 0x20) == 'w';
	/* These only mark where code ends. */
	if (line.name[0] == '_' && line.name[1] == 'e') {
		part->has_end |= text_equals(line.name, "_etext");
		line.is_code &=
			!text_equals(line.name, "_etext") && !text_equals(line.name, "_einittext");
	}
	if (line.address)
		array_push(&part->lines, line);
	else
		part->has_hidden = true;
}

static void parse_part(void *parts, size_t index)
{
	struct part part = ((struct part *)parts)[index];
	const size_t size = (size_t)(part.end - part.text);

	part.is_damaged = memchr(part.text, '\0', size);
	for (char *at = part.text; (at = memchr(at, '\r', (size_t)(part.end - at)));)
		*at = '\n';
	/* The first gets the others' lines too. */
	array_reserve(&part.lines, size / USUAL_LINE_LENGTH * (index ? 1 : PARTS));
	for (char *line = part.text, *end; line < part.end; line = end + 1) {
		end = strchrnul(line, '\n');
		*end = '\0';
		while (is_blank(*line))
			line++;
		if (*line)
			parse_line(&part, line);
	}
	((struct part *)parts)[index] = part;
}

static void parse(struct kallsyms *kallsyms)
{
	char *text = text_after_bom((char *)kallsyms->text.items);
	char *const end = (char *)kallsyms->text.items + kallsyms->text.count;
	bool is_clean = text < end && end[-1] == '\n', has_end = false, hidden = false;
	struct part parts[PARTS];

	for (size_t i = 0; i < PARTS; i++) {
		char *middle = text + (size_t)(end - text) / (PARTS - i);
		char *last = memchr(middle, '\n', (size_t)(end - middle));

		parts[i] = (struct part){ text, .end = last ? last + 1 : end };
		text = parts[i].end;
	}
	parallel_for(PARTS, parse_part, parts);
	free(kallsyms->lines.items);
	kallsyms->lines = parts->lines;
	for (struct part *part = parts; part < parts + PARTS; part++) {
		is_clean &= !part->is_damaged;
		has_end |= part->has_end;
		hidden |= part->has_hidden;
		if (part == parts)
			continue;
		memcpy(array_extend(&kallsyms->lines, part->lines.count), part->lines.items,
		       part->lines.count * sizeof(struct line));
		array_free(&part->lines);
	}
	kallsyms->is_whole = is_clean && has_end && kallsyms->lines.count;
	kallsyms->source.is_hidden = hidden && !kallsyms->lines.count;
	if (!kallsyms->lines.count)
		kallsyms->source.problem =
			hidden ? "the kernel's symbols are hidden: kallsyms lists them at address 0\n"
				 "  Run as root, or see kernel.kptr_restrict"
			       : "the kallsyms file has no lines of the form ADDRESS TYPE NAME";
}

static void forget(struct kallsyms *kallsyms)
{
	kallsyms->text.count = kallsyms->lines.count = 0;
	kallsyms->source = (struct kallsyms_source){ .kernel_id = kallsyms->source.kernel_id };
}

static bool read_from(struct kallsyms *kallsyms, const char *path)
{
	forget(kallsyms);
	if (!path || !file_read(path, &kallsyms->text))
		return false;
	kallsyms->source.path = path;
	parse(kallsyms);
	return true;
}

static bool read_cached(struct kallsyms *kallsyms)
{
	if (!read_from(kallsyms, kallsyms->cached_path))
		return false;
	if (!kallsyms->is_whole)
		kallsyms->complaint =
			format_string("%s, the copy of the recorded kernel's symbols, is damaged\n"
				      "  Give them with --kallsyms or --vmlinux",
				      kallsyms->cached_path);
	return kallsyms->source.is_from_cache = kallsyms->is_whole;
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

	array_for_each (line, &kallsyms->lines) {
		starts |=
			line->address == mapping->file_offset && text_equals(line->name, reference);
		ends |= line->address == mapping->start + mapping->size &&
			text_starts_with(line->name, "_e");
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
	if (kallsyms->complaint && kallsyms->is_whole)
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

	array_for_each (line, &kallsyms->lines)
		if (!line->module && text_equals(line->name, reference))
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

static bool is_of_module(const struct line *line, const struct binary *module)
{
	return line->module && text_equals(line->module, module->short_name);
}

/* A module's code starts on the first page of its mapping, wherever that is in this boot. */
static uint64_t module_shift(const struct kallsyms *kallsyms, const struct binary *module)
{
	uint64_t lowest = UINT64_MAX;

	array_for_each (line, &kallsyms->lines)
		if (line->is_code && is_of_module(line, module) && line->address < lowest)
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

void kallsyms_add_symbols(struct symbol_table *table, struct binary *binary)
{
	const struct kallsyms *kallsyms = kallsyms_of(binary->catalog);
	bool is_module = binary->kind == BINARY_MODULE;
	uint64_t shift = kallsyms_shift_of(binary);
	/* BPF programs and trampolines have no mapping, and their addresses hold for one boot. */
	bool takes_strays = !shift && !kallsyms->source.is_from_cache;

	if (!is_module && is_of_another_kernel(binary, shift)) {
		binary->problem = "the kallsyms file is of another kernel than the recorded one\n"
				  "  Give that kernel's with --kallsyms or --vmlinux";
		return;
	}
	array_reserve(&table->symbols, is_module ? 0 : kallsyms->lines.count);
	array_for_each (line, &kallsyms->lines) {
		if (is_module ? !is_of_module(line, binary) : line->module && !takes_strays)
			continue;

		uint64_t start = line->address + shift;
		uint64_t room = UINT64_MAX - start < LARGEST_FUNCTION ? UINT64_MAX - start
								      : LARGEST_FUNCTION;

		/* What is not a function still ends the one before it. */
		array_push(&table->symbols,
			   (struct symbol){ .start = start,
					    .end = line->is_code ? start + room : start,
					    .name = line->name,
					    .unsized = true });
	}
	if (!binary->problem)
		binary->problem = kallsyms->source.problem;
}

/* A list may have only the marks between sections, so one that is far off says nothing. */
const char *kallsyms_variable_at(struct binary *kernel, uint64_t address, uint64_t *offset)
{
	const struct line *nearest = NULL;

	if (address < kernel->origin.start)
		return NULL;
	address -= kallsyms_shift_of(kernel);
	array_for_each (line, &kallsyms_of(kernel->catalog)->lines)
		if (!line->module && address - line->address < PAGE_SIZE_AT_LEAST &&
		    (!nearest || line->address >= nearest->address))
			nearest = line;
	*offset = nearest ? address - nearest->address : 0;
	return nearest && !nearest->is_code && (!*offset || *nearest->name != '_') ? nearest->name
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
	array_free(&kallsyms->text);
	array_free(&kallsyms->lines);
	free(kallsyms->cached_path);
	free(kallsyms->complaint);
	free(kallsyms);
}
