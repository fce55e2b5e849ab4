#include "binary/dwarf_files.h"

#include "binary/elf_unpack.h"
#include "binary/locate.h"

#include <dwarf.h>
#include <elfutils/libdwelf.h>
#include <stdlib.h>

/* Where libdw looks for a .dwo file, in its order. A path may be NULL. */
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

bool dwarf_files_open_split(const struct elf_file *file, Dwarf_Die *skeleton, Dwarf_Die *unit)
{
	struct split_places places = places_of(file, skeleton);
	bool is_safe = true;
	struct stat status;

	/* libdw would open a device, and wait on a FIFO. */
	for (size_t i = 0; i < COUNT_OF(places.paths); i++)
		if (places.paths[i] && stat(places.paths[i], &status) == 0)
			is_safe &= S_ISREG(status.st_mode);
	places_free(&places);
	return is_safe &&
	       dwarf_cu_info(skeleton->cu, NULL, NULL, NULL, unit, NULL, NULL, NULL) == 0 &&
	       unit->addr;
}

static bool has_unit(const struct elf_file *file, uint64_t id)
{
	Dwarf *dwarf = dwarf_files_begin(file);
	bool found = false;
	uint64_t own;

	for (Dwarf_CU *at = NULL;
	     dwarf && !found && !dwarf_get_units(dwarf, at, &at, NULL, NULL, NULL, NULL);)
		found = !dwarf_cu_info(at, NULL, NULL, NULL, NULL, &own, NULL, NULL) && own == id;
	dwarf_end(dwarf);
	return found;
}

/* NULL if there is none from this build. */
static struct elf_file *open_split_file(const struct split_places *places, Dwarf_CU *skeleton)
{
	uint64_t id = 0;

	dwarf_cu_info(skeleton, NULL, NULL, NULL, NULL, &id, NULL, NULL);
	for (size_t i = 0; i < COUNT_OF(places->paths); i++) {
		struct elf_file *file =
			places->paths[i] ? elf_file_open(places->paths[i], ELF_MAPPED) : NULL;

		if (file && has_unit(file, id))
			return file;
		elf_file_close(file);
	}
	return NULL;
}

void dwarf_files_for_each(struct binary *binary,
			  void (*take)(void *context, const struct dwarf_companion *),
			  void *context)
{
	const struct elf_file *file = locate_part(binary, PART_DWARF);
	Dwarf *dwarf = file ? dwarf_files_begin(file) : NULL;
	struct elf_file *shared = NULL;
	const char *link = dwarf_files_find_shared(binary, file, dwarf, &shared);
	Dwarf_Die skeleton;
	uint8_t type;

	if (link)
		take(context, &(struct dwarf_companion){ link, shared, true });
	elf_file_close(shared);
	/* dwz does not take split DWARF. */
	for (Dwarf_CU *at = NULL;
	     dwarf && !link && !dwarf_get_units(dwarf, at, &at, NULL, &type, &skeleton, NULL);) {
		if (type != DW_UT_skeleton)
			continue;

		struct split_places places = places_of(file, &skeleton);
		struct elf_file *split = open_split_file(&places, at);

		if (places.name)
			take(context, &(struct dwarf_companion){ places.name, split, false });
		elf_file_close(split);
		places_free(&places);
	}
	dwarf_end(dwarf);
}
