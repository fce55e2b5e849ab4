#include "binary/elf/plt.h"

#include "base/text.h"
#include "unwind/infer/link_code.h"
#include "unwind/infer/x86_code.h"

static bool is_plt(const char *name)
{
	return text_starts_with(name, ".plt") || text_equals(name, ".iplt");
}

void plts_read(struct plts *plts, const struct elf_file *file)
{
	/* PowerPC's .plt holds only addresses. */
	for (struct elf_section section = { 0 }; elf_file_next_section(file, &section);)
		if (is_plt(section.name) && (section.header.sh_flags & SHF_EXECINSTR) &&
		    plts->count < MOST_PLTS)
			plts->sections[plts->count++] = section;
}

bool plt_follow(const struct elf_file *file, const struct plts *plts, struct code_reader *reader,
		uint64_t address, struct stub *stub)
{
	for (const struct elf_section *section = plts->sections;
	     section < plts->sections + plts->count; section++) {
		uint64_t start = section->header.sh_addr;

		if (address - start >= section->header.sh_size)
			continue;
		if (arch_has_link_register(reader->arch))
			return link_code_follow_stub(reader, start, address, stub);

		struct cursor bytes = elf_file_section_bytes(file, section);

		return x86_follow_stub(
			&(struct code_view){ reader->arch, start, bytes.at, bytes.left }, address,
			stub);
	}
	return false;
}

static bool read_relocation(const struct elf_section *section, Elf_Data *data, int index,
			    GElf_Rela *relocation)
{
	GElf_Rel plain;

	if (section->header.sh_type == SHT_RELA)
		return gelf_getrela(data, index, relocation);
	if (!gelf_getrel(data, index, &plain))
		return false;
	*relocation = (GElf_Rela){ .r_offset = plain.r_offset, .r_info = plain.r_info };
	return true;
}

static bool target_of(const struct elf_file *file, const struct elf_section *section,
		      const GElf_Rela *relocation, struct plt_target *target)
{
	Elf_Scn *symbols = elf_getscn(file->elf, section->header.sh_link);
	int index = (int)GELF_R_SYM(relocation->r_info);
	GElf_Shdr header;
	GElf_Sym symbol;

	*target = (struct plt_target){ .resolver = (uint64_t)relocation->r_addend };
	if (index && gelf_getshdr(symbols, &header) &&
	    gelf_getsym(elf_getdata(symbols, NULL), index, &symbol))
		target->symbol = elf_strptr(file->elf, header.sh_link, symbol.st_name);
	return target->symbol || target->resolver;
}

static uint64_t slot_address(const struct elf_file *file, const struct stub *stub)
{
	struct elf_section got;

	if (stub->slot_is_from_got && (elf_file_find_section(file, ".got.plt", &got) ||
				       elf_file_find_section(file, ".got", &got)))
		return (uint32_t)(stub->slot + got.header.sh_addr);
	return stub->slot;
}

bool plt_find_target(const struct elf_file *file, const struct stub *stub,
		     struct plt_target *target)
{
	uint64_t slot = slot_address(file, stub);

	/* The PLT's own relocations are few and nearly always have it, so they go first. */
	for (int wanted_plt = 1; wanted_plt >= 0; wanted_plt--) {
		for (struct elf_section section = { 0 }; elf_file_next_section(file, &section);) {
			uint32_t type = section.header.sh_type;

			if ((type != SHT_RELA && type != SHT_REL) ||
			    text_ends_with(section.name, "plt") != wanted_plt)
				continue;

			Elf_Data *data = elf_getdata(section.handle, NULL);
			GElf_Rela relocation;

			for (int i = 0; read_relocation(&section, data, i, &relocation); i++)
				if (slot ? relocation.r_offset == slot
					 : wanted_plt && i == stub->relocation)
					return target_of(file, &section, &relocation, target);
		}
	}
	return false;
}
