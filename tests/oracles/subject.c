#include "subject.h"

#include "base/text.h"
#include "binary/elf/elf_file.h"

#include <stdio.h>

bool subject_open(struct subject *subject, const char *path)
{
	*subject = (struct subject){ .file = elf_file_open(path, ELF_MAPPED) };
	for (struct elf_section section = { 0 };
	     subject->file && elf_file_next_section(subject->file, &section);) {
		const GElf_Shdr *header = &section.header;

		if (!(header->sh_flags & SHF_EXECINSTR))
			continue;
		array_push(&subject->code,
			   (struct code_section){ header->sh_addr, header->sh_offset,
						  header->sh_size,
						  text_starts_with(section.name, ".plt") });
		subject->code_size += header->sh_size;
	}
	if (!subject->file || !subject->code_size) {
		printf("skipped: there is no binary at %s\n", path);
		subject_close(subject);
		return false;
	}
	subject->catalog = catalog_new(&(struct catalog_settings){ .keep_mangled = true });
	subject->binary = catalog_find(subject->catalog,
				       &(struct mapped_file){ .path = path,
							      .build_id = subject->file->build_id,
							      .executable = true });
	return true;
}

struct place subject_place(const struct subject *subject, uint64_t number)
{
	const struct code_section *section = subject->code.items;

	for (number %= subject->code_size; number >= section->size; section++)
		number -= section->size;
	return (struct place){ section->address + number, section->offset + number, section };
}

void subject_close(struct subject *subject)
{
	catalog_free(subject->catalog);
	elf_file_close(subject->file);
	array_free(&subject->code);
}
