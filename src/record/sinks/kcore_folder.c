#include "record/sinks/kcore_folder.h"

#include "base/file.h"
#include "binary/elf/segments.h"
#include "binary/symbols/kallsyms_list.h"
#include "perfdata/format.h"
#include "perfdata/write/recording_folder.h"

#include <errno.h>
#include <fcntl.h>
#include <link.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

enum { PAGE = 4096, LARGEST_FUNCTION = 64 << 10 };

struct code_ranges {
	ElfW(Phdr) * items;
	size_t count, capacity;
};

/* Those that have functions, of the kernel and of its modules. The rest of its memory is left out:
 * it has secrets. */
static void find_code(struct code_ranges *ranges, const struct kallsyms_list *list,
		      const struct segments *memory)
{
	array_for_each (line, &list->lines) {
		const GElf_Phdr *segment =
			line->is_code ? segments_holding(memory, line->address) : NULL;

		if (!segment)
			continue;

		const bool is_last = line == array_last(&list->lines);
		const uint64_t to_next = is_last ? PAGE : line[1].address - line->address;
		const uint64_t room = segment->p_vaddr + segment->p_filesz - line->address;
		const uint64_t most =
			to_next <= LARGEST_FUNCTION ? to_next : PAGE - line->address % PAGE;
		ElfW(Phdr) *last = ranges->count ? array_last(ranges) : NULL;

		if (!last || last->p_vaddr + last->p_filesz != line->address) {
			array_push(ranges, (ElfW(Phdr)){ .p_type = PT_LOAD,
							 .p_flags = PF_R | PF_X,
							 .p_vaddr = (uintptr_t)line->address });
			last = array_last(ranges);
		}
		last->p_memsz = last->p_filesz += (uintptr_t)(most < room ? most : room);
	}
}

static void encode_core(struct buffer *out, const struct elf_file *kcore,
			const struct segments *memory, struct code_ranges *ranges)
{
	ElfW(Ehdr) header = { .e_type = ET_CORE,
			      .e_machine = kcore->header.e_machine,
			      .e_version = EV_CURRENT,
			      .e_phoff = sizeof header,
			      .e_ehsize = sizeof header,
			      .e_phentsize = sizeof(ElfW(Phdr)),
			      .e_phnum = (uint16_t)size_min(ranges->count, PN_XNUM - 1) };

	memcpy(header.e_ident, kcore->header.e_ident, EI_NIDENT);
	header.e_ident[EI_CLASS] = sizeof(long) == 8 ? ELFCLASS64 : ELFCLASS32;
	buffer_add(out, &header, sizeof header);
	buffer_fill(out, 0, header.e_phnum * sizeof(ElfW(Phdr)));
	for (size_t i = 0; i < header.e_phnum; i++) {
		ElfW(Phdr) *range = &ranges->items[i];
		const GElf_Phdr *segment = segments_holding(memory, range->p_vaddr);

		range->p_offset = out->count;
		buffer_fill(out, 0, range->p_filesz);
		elf_file_read(kcore, segment->p_offset + (range->p_vaddr - segment->p_vaddr),
			      out->items + range->p_offset, range->p_filesz);
		memcpy(out->items + sizeof header + i * sizeof *range, range, sizeof *range);
	}
}

static bool write_member(struct kcore_folder *folder, const char *name, const void *bytes,
			 size_t size, struct error *error)
{
	const char *path =
		arena_format(&folder->paths, "%s/" KCORE_FOLDER "/%s", folder->draft, name);
	int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0400);
	bool written = (fd >= 0 && file_write_all(fd, bytes, size)) ||
		       fail(error, "cannot write %s: %s", path, strerror(errno));

	file_close(fd);
	return written;
}

static bool copy_kernel(struct kcore_folder *folder, struct error *error)
{
	struct elf_file *kcore = elf_file_open("/proc/kcore", ELF_COPIED);
	struct kallsyms_list symbols = { 0 };
	struct segments memory = { 0 };
	struct code_ranges ranges = { 0 };
	struct buffer core = { 0 }, modules = { 0 };

	if (kcore && kallsyms_list_read(&symbols, "/proc/kallsyms")) {
		segments_read(&memory, kcore);
		find_code(&ranges, &symbols, &memory);
		encode_core(&core, kcore, &memory, &ranges);
		file_read("/proc/modules", &modules);
	}

	bool copied =
		(ranges.count ||
		 fail_here(
			 error,
			 "--kcore: cannot read the kernel's code\n  It needs root, /proc/kcore, and no lockdown.")) &&
		write_member(folder, "kcore", core.items, core.count, error) &&
		write_member(folder, "kallsyms", symbols.text, (size_t)(symbols.end - symbols.text),
			     error) &&
		write_member(folder, "modules", modules.items, modules.count, error);

	array_free(&core);
	array_free(&modules);
	array_free(&ranges);
	segments_free(&memory);
	kallsyms_list_free(&symbols);
	elf_file_close(kcore);
	return copied;
}

const char *kcore_folder_create(struct kcore_folder *folder, const char *path, struct error *error)
{
	folder->path = path;
	folder->draft = mkdtemp(arena_format(&folder->paths, "%s.XXXXXX", path));
	if (!folder->draft ||
	    mkdir(arena_format(&folder->paths, "%s/" KCORE_FOLDER, folder->draft), 0700) != 0) {
		error_set(error, "cannot make the folder %s: %s", path, strerror(errno));
		return NULL;
	}
	return copy_kernel(folder, error) ? arena_format(&folder->paths, "%s/data", folder->draft)
					  : NULL;
}

bool kcore_folder_publish(struct kcore_folder *folder, struct error *error)
{
	struct stat status;

	if (!folder->draft)
		return true;
	if (lstat(folder->path, &status) == 0) {
		const char *old = arena_format(&folder->paths, "%s.old", folder->path);

		if (!S_ISREG(status.st_mode) && !recording_folder_is_at(folder->path))
			return fail(error, "%s is in the way, and is no recording", folder->path);
		recording_folder_remove(old);
		file_remove_in_background(AT_FDCWD, old);
		if (rename(folder->path, old) != 0)
			return fail(error, "cannot rename %s to %s: %s", folder->path, old,
				    strerror(errno));
	}
	if (rename(folder->draft, folder->path) != 0)
		return fail(error, "cannot make the folder %s: %s", folder->path, strerror(errno));
	folder->draft = NULL;
	return true;
}

void kcore_folder_close(struct kcore_folder *folder)
{
	if (folder->draft)
		recording_folder_remove(folder->draft);
	arena_free(&folder->paths);
	*folder = (struct kcore_folder){ 0 };
}
