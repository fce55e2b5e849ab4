#include "inject/jit_images.h"

#include "base/file.h"
#include "binary/symbols/symbols.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <link.h>
#include <sys/mman.h>
#include <unistd.h>

enum { NO_SECTION, TEXT, SYMBOLS, STRINGS, SECTION_COUNT };

#define SECTION_NAMES "\0.text\0.symtab\0.strtab"

/* The code follows it, and then the strings. An address is the same as its offset. */
struct image {
	ElfW(Ehdr) header;
	ElfW(Phdr) segment;
	ElfW(Shdr) sections[SECTION_COUNT];
	ElfW(Sym) symbols[2];
};

static void encode_image(struct buffer *out, uint16_t cpu, const char *name, const void *code,
			 size_t size)
{
	const size_t start = sizeof(struct image), name_size = strlen(name) + 1;
	struct image image = {
		.header = { .e_ident = { ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3,
					 sizeof(void *) == 8 ? ELFCLASS64 : ELFCLASS32,
					 HOST_IS_BIG_ENDIAN ? ELFDATA2MSB : ELFDATA2LSB,
					 EV_CURRENT },
			    .e_type = ET_DYN,
			    .e_machine = cpu,
			    .e_version = EV_CURRENT,
			    .e_phoff = offsetof(struct image, segment),
			    .e_shoff = offsetof(struct image, sections),
			    .e_ehsize = sizeof image.header,
			    .e_phentsize = sizeof image.segment,
			    .e_phnum = 1,
			    .e_shentsize = sizeof *image.sections,
			    .e_shnum = SECTION_COUNT,
			    .e_shstrndx = STRINGS },
		.segment = { .p_type = PT_LOAD,
			     .p_flags = PF_R | PF_X,
			     .p_filesz = start + size,
			     .p_memsz = start + size },
	};

	image.sections[TEXT] = (ElfW(Shdr)){ .sh_name = 1,
					     .sh_type = SHT_PROGBITS,
					     .sh_flags = SHF_ALLOC | SHF_EXECINSTR,
					     .sh_addr = start,
					     .sh_offset = start,
					     .sh_size = size };
	image.sections[SYMBOLS] = (ElfW(Shdr)){ .sh_name = sizeof "\0.text",
						.sh_type = SHT_SYMTAB,
						.sh_offset = offsetof(struct image, symbols),
						.sh_size = sizeof image.symbols,
						.sh_link = STRINGS,
						.sh_info = 1,
						.sh_entsize = sizeof *image.symbols };
	image.sections[STRINGS] = (ElfW(Shdr)){ .sh_name = sizeof "\0.text\0.symtab",
						.sh_type = SHT_STRTAB,
						.sh_offset = start + size,
						.sh_size = sizeof SECTION_NAMES + name_size };
	image.symbols[1] = (ElfW(Sym)){ .st_name = sizeof SECTION_NAMES,
					.st_info = ELF32_ST_INFO(STB_GLOBAL, STT_FUNC),
					.st_shndx = TEXT,
					.st_value = start,
					.st_size = size };
	buffer_add(out, &image, sizeof image);
	buffer_add(out, code, size);
	buffer_add(out, SECTION_NAMES, sizeof SECTION_NAMES);
	buffer_add(out, name, name_size);
}

static bool write_image(const char *path, struct binary *jitdump, const struct symbol *function,
			struct error *error)
{
	const struct buffer *log = &symbols_of(jitdump)->jit_file;
	struct jitdump_header header = { 0 };
	struct buffer image = { 0 };

	jitdump_read_header(cursor_over(log->items, log->count, false), &header);
	encode_image(&image, header.cpu, function->name, log->items + function->start,
		     (size_t)(function->end - function->start));
	/* The folder is often /tmp, so nothing that is there already is written through. */
	unlink(path);

	int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
	bool is_written = (fd >= 0 && file_write_all(fd, image.items, image.count)) ||
			  fail(error, "cannot write a function's file beside %s: %s",
			       jitdump->long_name, strerror(errno));

	file_close(fd);
	array_free(&image);
	return is_written;
}

static bool announce(struct jit_images *images, const struct process *process, struct mapping code,
		     const struct record *beside, struct error *error)
{
	const struct symbol *function = symbols_find(code.binary, code.start + code.to_offset);
	const char *log = code.binary->origin.path;
	struct record_origin origin = { process->pid, process->pid, beside->time,
					beside->event->ids.count ? beside->event->ids.items[0] : 0,
					0 };

	if (!function)
		return true;

	char *path =
		format_string("%.*s" JIT_IMAGE_PREFIX "%d-%" PRIu64 ".so",
			      (int)(text_base_name(log) - log), log, process->pid, function->start);
	uint32_t *slot = map_slot(&images->is_written, function->start, code.binary->id);
	bool is_there = *slot != MAP_ABSENT || write_image(path, code.binary, function, error);
	const struct mapped_file image = {
		.pid = process->pid,
		.tid = process->pid,
		.start = code.start,
		.size = code.end - code.start,
		.file_offset = sizeof(struct image) + code.start + code.to_offset - function->start,
		.protection = PROT_READ | PROT_EXEC,
		.flags = MAP_PRIVATE,
		.executable = true,
		.path = path,
	};

	images->count += *slot == MAP_ABSENT;
	*slot = 0;
	record_encode_mmap(images->out, beside->event, &image, &origin);
	free(path);
	return is_there;
}

static bool announce_range(struct jit_images *images, const struct process *process, uint64_t start,
			   uint64_t size, const struct record *beside, struct error *error)
{
	const uint64_t end = start + size;

	for (const struct mapping *code;
	     start < end && (code = mappings_overlapping(&process->jit_functions, start, end));
	     start = code->end)
		if (!announce(images, process, *code, beside, error))
			return false;
	return true;
}

bool jit_images_catch_up(struct jit_images *images, const struct sample *sample,
			 const struct record *record, struct error *error)
{
	struct process *process = machine_thread_of_sample(images->machine, sample)->process;
	size_t next = process->jit_loads_applied;

	machine_load_jit_functions(images->machine, process, sample_monotonic_time(sample));
	for (; next < process->jit_loads_applied; next++) {
		const struct jit_load *load = &symbols_jit_loads(process->jitdump)->items[next];

		if (!announce_range(images, process, load->address, load->size, record, error))
			return false;
	}
	return true;
}

bool jit_images_restore(struct jit_images *images, const struct record *record, struct error *error)
{
	struct mapped_file file;

	if (!record->event || !record_decode_mmap(record, &file) ||
	    catalog_kind_of(&file) != BINARY_GENERATED)
		return true;

	const struct process *process = machine_find_process(images->machine, file.pid);

	return !process || announce_range(images, process, file.start, file.size, record, error);
}

void jit_images_free(struct jit_images *images)
{
	map_free(&images->is_written);
}
