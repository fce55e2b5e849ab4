#include "binary/dwarf/dwarf_files.h"

#include "binary/elf/elf_unpack.h"
#include "binary/files/locate.h"

#include <dwarf.h>
#include <elfutils/libdwelf.h>
#include <stdlib.h>

/* Where to look for a .dwo file. A path may be NULL. */
struct split_places {
	const char *name;
	char *paths[2];
};

/* libdw unpacks every section that it knows, and those of variables are a large part. */
Dwarf *dwarf_files_begin(const struct elf_file *file)
{
	static const char *const needed[] = {
		".debug_info",	 ".debug_str",	".debug_abbrev",      ".debug_rnglists",
		".debug_ranges", ".debug_addr", ".debug_str_offsets", ".debug_line_str",
	};
	static const char *const needless[] = {
		".debug_loc",	  ".debug_loclists", ".debug_macro", ".debug_macinfo",
		".debug_aranges", ".debug_pubnames", ".debug_line",
	};
	struct elf_section hidden[COUNT_OF(needless)];
	size_t count = 0;

	elf_unpack_sections(file, needed, COUNT_OF(needed));
	for (size_t i = 0; i < COUNT_OF(needless); i++)
		if (elf_file_find_section(file, needless[i], &hidden[count])) {
			GElf_Shdr empty = hidden[count].header;

			empty.sh_type = SHT_NOBITS;
			gelf_update_shdr(hidden[count++].handle, &empty);
		}

	Dwarf *dwarf = dwarf_begin_elf(file->elf, DWARF_C_READ, NULL);

	while (count--)
		gelf_update_shdr(hidden[count].handle, &hidden[count].header);
	return dwarf;
}

const char *dwarf_files_find_shared(struct binary *binary, const struct elf_file *file,
				    Dwarf *dwarf, struct elf_file **shared)
{
	const char *link;
	const void *id_bytes;
	ssize_t id_size = dwarf ? dwelf_dwarf_gnu_debugaltlink(dwarf, &link, &id_bytes) : 0;

	if (id_size <= 0)
		return NULL;

	struct build_id id = build_id_from(id_bytes, (size_t)id_size);

	*shared = locate_shared_dwarf(binary, file, link, &id);
	return link;
}

static const char *text_of(Dwarf_Die *die, unsigned name)
{
	Dwarf_Attribute attribute;

	return dwarf_formstring(dwarf_attr(die, name, &attribute));
}

static char *resolve(const struct elf_file *file, const char *path)
{
	return *path == '/' ? copy_string(path) : locate_beside(file->path, path);
}

static struct split_places places_of(const struct elf_file *file, Dwarf_Die *skeleton)
{
	struct split_places places = { .name = text_of(skeleton, DW_AT_dwo_name) };
	const char *folder = text_of(skeleton, DW_AT_comp_dir);

	if (!places.name)
		places.name = text_of(skeleton, DW_AT_GNU_dwo_name);
	if (places.name)
		places.paths[0] = resolve(file, places.name);
	if (places.name && *places.name != '/' && folder) {
		char *in_folder = format_string("%s/%s", folder, places.name);

		places.paths[1] = resolve(file, in_folder);
		free(in_folder);
	}
	return places;
}

static void places_free(struct split_places *places)
{
	for (size_t i = 0; i < COUNT_OF(places->paths); i++)
		free(places->paths[i]);
}

struct split_dwarf dwarf_files_open_split(struct binary *binary, const struct elf_file *package,
					  Dwarf_Die *skeleton)
{
	const struct elf_file *linked = locate_part(binary, PART_DWARF);
	struct split_places places = places_of(linked, skeleton);
	struct split_dwarf split = { .name = places.name };

	if (package)
		split.unit = split_unit_open(package, linked, skeleton, &split.top);
	for (size_t i = 0; !split.unit && i < COUNT_OF(places.paths); i++) {
		split.file = places.paths[i] ? elf_file_open(places.paths[i], ELF_MAPPED) : NULL;
		if (split.file)
			split.unit = split_unit_open(split.file, linked, skeleton, &split.top);
		if (!split.unit)
			dwarf_files_close_split(&split);
	}
	places_free(&places);
	return split;
}

void dwarf_files_close_split(struct split_dwarf *split)
{
	split_unit_close(split->unit);
	elf_file_close(split->file);
	*split = (struct split_dwarf){ .name = split->name };
}

void dwarf_files_for_each(struct binary *binary,
			  void (*take)(void *context, const struct dwarf_companion *),
			  void *context)
{
	const struct elf_file *file = locate_part(binary, PART_DWARF);
	Dwarf *dwarf = file ? dwarf_files_begin(file) : NULL;
	struct elf_file *shared = NULL;
	const char *link = dwarf_files_find_shared(binary, file, dwarf, &shared);
	struct elf_file *package = dwarf ? locate_package(binary) : NULL;
	Dwarf_Die skeleton;
	uint8_t type;

	if (link)
		take(context, &(struct dwarf_companion){ link, shared, COMPANION_SHARED });
	if (package)
		take(context,
		     &(struct dwarf_companion){ package->path, package, COMPANION_PACKAGE });
	/* dwz does not take split DWARF. */
	for (Dwarf_CU *at = NULL;
	     dwarf && !link && !dwarf_get_units(dwarf, at, &at, NULL, &type, &skeleton, NULL);) {
		if (type != DW_UT_skeleton)
			continue;

		struct split_dwarf split = dwarf_files_open_split(binary, package, &skeleton);

		if (split.name && (split.file || !split.unit))
			take(context,
			     &(struct dwarf_companion){ split.name, split.file, COMPANION_SPLIT });
		dwarf_files_close_split(&split);
	}
	elf_file_close(shared);
	elf_file_close(package);
	dwarf_end(dwarf);
}
