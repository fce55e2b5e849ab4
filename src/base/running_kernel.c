#include "base/running_kernel.h"

#include "base/elf_note.h"
#include "base/file.h"
#include "base/text.h"

#include <link.h>
#include <stdio.h>
#include <sys/auxv.h>

/* The vDSO has it in a note. */
uint32_t running_kernel_version(void)
{
	const ElfW(Ehdr) *vdso = (const void *)getauxval(AT_SYSINFO_EHDR);

	for (size_t i = 0; vdso && i < vdso->e_phnum; i++) {
		const char *start = (const char *)vdso;
		const ElfW(Phdr) *segment =
			(const ElfW(Phdr) *)(const void *)(start + vdso->e_phoff) + i;

		if (segment->p_type != PT_NOTE)
			continue;

		struct cursor version = elf_note_find(
			cursor_over(start + segment->p_offset, segment->p_filesz, false), "Linux",
			0);

		if (version.left)
			return cursor_u32(&version);
	}
	return 0;
}

static struct build_id read_notes(const char *path)
{
	struct buffer notes = { 0 };

	file_read(path, &notes);

	struct build_id id = build_id_from_notes(cursor_over(notes.items, notes.count, false));

	array_free(&notes);
	return id;
}

struct build_id running_kernel_build_id(void)
{
	return read_notes("/sys/kernel/notes");
}

struct build_id running_module_build_id(const char *module)
{
	char *path = format_string("/sys/module/%s/notes/.note.gnu.build-id", module);
	struct build_id id = read_notes(path);

	free(path);
	return id;
}

long kernel_setting(const char *name, long fallback)
{
	char path[128];

	snprintf(path, sizeof path, "/proc/sys/kernel/%s", name);
	return file_read_number(path, fallback);
}

/* The kernel takes 50 ms to list them all. */
uint64_t running_kernel_address_of(const char *symbol)
{
	enum { MOST_LINES = 4096 };
	FILE *file = fopen("/proc/kallsyms", "re");
	char line[1024], *ending = format_string(" %s\n", symbol);
	bool is_found = false;

	for (int count = 0;
	     file && !is_found && count < MOST_LINES && fgets(line, sizeof line, file); count++)
		is_found = text_ends_with(line, ending);
	if (file)
		fclose(file);
	free(ending);
	return is_found ? strtoull(line, NULL, 16) : 0;
}

bool running_kernel_find_symbol(const char *name, struct kernel_symbol *found)
{
	struct buffer list = { 0 };
	bool is_found = false;
	char *rest = file_read("/proc/kallsyms", &list) ? (char *)list.items : NULL;
	ARRAY(uint64_t) addresses = { 0 };

	for (char *line; rest && (line = text_next_item(&rest, "\n"));) {
		array_push(&addresses, strtoull(line, &line, 16));
		text_next_item(&line, " "); /* its type */

		const char *symbol = text_next_item(&line, "\t"),
			   *module = text_next_item(&line, "\t");

		if (is_found || !symbol || !text_equals(symbol, name))
			continue;
		is_found = true;
		found->start = found->end = *array_last(&addresses);
		snprintf(found->module, sizeof found->module, "%s", module ? module : "");
	}
	/* The symbols of modules are in no order. */
	array_for_each (address, &addresses)
		if (is_found && *address > found->start &&
		    (*address < found->end || found->end == found->start))
			found->end = *address;
	array_free(&addresses);
	array_free(&list);
	return is_found;
}
