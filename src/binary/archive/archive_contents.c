#include "binary/archive/archive_contents.h"

#include "base/file.h"
#include "base/text.h"
#include "binary/dwarf/dwarf_files.h"
#include "binary/files/archive_layout.h"
#include "binary/files/buildid_cache.h"
#include "binary/files/locate.h"
#include "binary/symbols/kallsyms.h"
#include "binary/symbols/symbolize.h"

#include <errno.h>

struct packer {
	struct archive_writer *writer;
	const struct archive_request *request;
	struct archive_totals totals;
	struct interner ids; /* numbered like `folders` */
	ARRAY(const char *) folders;
	struct map code_by_folder; /* the binary whose code is there */
	struct arena text;
};

static void leave_out(struct packer *packer, const char *what, const char *why)
{
	packer->totals.left_out++;
	notify(packer->request->notices, "not in the archive: %s%s", what, why);
}

/* Adds the link by which the folder of a build is found. A build has one, whatever its paths. */
static const char *folder_of_build(struct packer *packer, const char *name,
				   const struct build_id *id)
{
	struct build_id_text text = build_id_text(id);
	uint32_t number = intern(&packer->ids, text.hex, strlen(text.hex));

	if (number == packer->folders.count) {
		const char *folder = arena_format(&packer->text, "%s/%s", name, text.hex);

		array_push(&packer->folders, folder);
		archive_writer_add_symlink(
			packer->writer,
			arena_format(&packer->text, ".build-id/%.2s/%s", text.hex, text.hex + 2),
			arena_format(&packer->text, "../../%s", folder));
	}
	return packer->folders.items[number];
}

static const char *folder_of_binary(struct packer *packer, const struct binary *binary)
{
	struct build_id id = buildid_cache_id(binary);

	return folder_of_build(packer, buildid_cache_name(binary), &id);
}

/* With one byte, its link would be the folder that other links are in. */
static bool is_usable(const struct build_id *id)
{
	return id->size > 1;
}

static bool has_content_hash(const struct binary *binary)
{
	return mapped_content_hash(&binary->origin) > CONTENT_UNKNOWN;
}

/* These return the file's name in the archive. */
static const char *add_in(struct packer *packer, const char *folder, const char *name,
			  const struct elf_file *file)
{
	const char *path = arena_format(&packer->text, "%s/%s", folder, name);
	int fd = elf_file_reopen(file);

	archive_writer_add_file(packer->writer, path, fd);
	file_close(fd);
	return path;
}

static const char *add_by_path(struct packer *packer, const char *path, const struct elf_file *file)
{
	return add_in(packer, packer->request->own_folder, path + 1, file);
}

static const char *folder_of(struct packer *packer, const char *path)
{
	const char *base = text_base_name(path);

	return arena_copy_text(&packer->text, path, (size_t)(base - path) - (base > path));
}

struct companions {
	struct packer *packer;
	const struct binary *binary;
	const char *dwarf_name; /* in the archive */
};

static void add_companion(void *context, const struct dwarf_companion *companion)
{
	const struct companions *of = context;
	struct packer *packer = of->packer;
	const struct elf_file *file = companion->file;
	const char *why = NULL;

	if (!file)
		why = "was not found";
	else if (companion->kind == COMPANION_PACKAGE)
		add_in(packer, folder_of(packer, of->dwarf_name),
		       arena_format(&packer->text, "%s.dwp", text_base_name(of->dwarf_name)), file);
	else if (companion->kind == COMPANION_SHARED && is_usable(&file->build_id))
		add_in(packer, folder_of_build(packer, "[dwz]", &file->build_id), "debug", file);
	else if (companion->kind == COMPANION_SPLIT && path_only_descends(companion->name))
		add_in(packer, folder_of(packer, of->dwarf_name), companion->name, file);
	else
		why = "is looked for only at that path";
	if (why)
		leave_out(packer, text_printable(&packer->text, companion->name),
			  arena_format(&packer->text, ", which has debug info for %s, %s",
				       of->binary->long_name, why));
}

/* `code` is the file that has been added, and `code_name` where it went. Both may be NULL. */
static void add_debug_files(struct packer *packer, struct binary *binary,
			    const struct elf_file *code, const char *code_name)
{
	locate_download_debug_file(binary);

	const struct elf_file *symbols = locate_part(binary, PART_SYMBOLS);
	const struct elf_file *dwarf = locate_part(binary, PART_DWARF);
	const struct elf_file *files[] = { dwarf, symbols == dwarf ? NULL : symbols };
	const char *dwarf_name = code_name, *part = "debug";

	for (size_t i = 0; i < COUNT_OF(files); i++) {
		const char *name = NULL;

		if (!files[i] || files[i] == code)
			continue;
		if (is_usable(&binary->build_id) || has_content_hash(binary))
			name = add_in(packer, folder_of_binary(packer, binary), part, files[i]);
		else if (code_name) /* where its debug link leads */
			name = add_in(packer,
				      arena_format(&packer->text, "%s/.debug",
						   folder_of(packer, code_name)),
				      text_base_name(files[i]->path), files[i]);
		if (files[i] == dwarf)
			dwarf_name = name;
		part = "symbols";
	}
	if (dwarf && dwarf_name)
		dwarf_files_for_each(binary, add_companion,
				     &(struct companions){ packer, binary, dwarf_name });
}

/* By path alone, a file would be taken for both builds. */
static bool path_was_another_build(const struct packer *packer, const struct binary *binary)
{
	array_for_each (entry, &packer->request->catalog->binaries) {
		struct binary *other = *entry;

		if (packer->request->is_needed[other->id] && !other->origin.build_id.size &&
		    text_equals(other->origin.path, binary->origin.path) &&
		    !locate_part(other, PART_CODE))
			return true;
	}
	return false;
}

/* One build can run from two paths, stripped at one. Then `code` becomes NULL for the second, which
 * is needed only for its debug info. */
static const char *add_code_by_id(struct packer *packer, struct binary *binary,
				  const struct elf_file **code)
{
	const char *folder = folder_of_binary(packer, binary);
	const char *name =
		add_in(packer, folder, binary->kind == BINARY_VDSO ? "vdso" : "elf", *code);
	uint32_t *first = map_slot(&packer->code_by_folder, (uintptr_t)folder, 0);

	if (*first == MAP_ABSENT)
		*first = binary->id;
	else if (locate_part(binary->catalog->binaries.items[*first], PART_CODE)->status.st_size <
		 (*code)->status.st_size)
		*code = NULL;
	return name;
}

static void add_program(struct packer *packer, struct binary *binary)
{
	const struct elf_file *code = locate_part(binary, PART_CODE);
	bool is_vdso = binary->kind == BINARY_VDSO;
	const char *name = NULL;

	if (!code && is_vdso)
		leave_out(packer, VDSO_NAME, " is not the running kernel's, nor in the cache");
	else if (!code && binary->problem)
		leave_out(packer, binary->problem, "");
	else if (!code)
		return;
	else if (is_usable(&binary->origin.build_id) || has_content_hash(binary))
		name = add_code_by_id(packer, binary, &code);
	else if (is_vdso)
		name = add_by_path(packer, archive_layout_vdso(&binary->origin), code);
	else if (buildid_cache_can_hold(binary->origin.path) &&
		 !path_was_another_build(packer, binary))
		name = add_by_path(packer, binary->origin.path, code);
	else
		leave_out(packer, binary->long_name,
			  " has neither a recorded build id nor a path that can stand for one");
	if (name) {
		add_debug_files(packer, binary, code, name);
		packer->totals.added++;
	}
}

static void add_kallsyms(struct packer *packer, struct binary *user, bool has_vmlinux)
{
	struct kallsyms_source source = kallsyms_source_of(user->catalog);
	int fd = source.problem ? -1 : file_open_regular(source.path);
	const char *own =
		arena_format(&packer->text, "%s" ARCHIVED_KALLSYMS, packer->request->own_folder);
	/* A copy found by build id may be from another boot, so its BPF programs are not trusted.
	 */
	bool is_of_this_boot =
		!source.is_from_cache && (!has_vmlinux || user->catalog->settings.kallsyms);

	if (fd < 0) {
		leave_out(packer, "the kernel's symbols: ",
			  source.problem ? source.problem : "they cannot be read");
		return;
	}
	if (is_usable(&source.kernel_id)) {
		const char *name =
			arena_format(&packer->text, "%s/kallsyms",
				     folder_of_build(packer, KERNEL_NAME, &source.kernel_id));

		archive_writer_add_file(packer->writer, name, fd);
		if (is_of_this_boot)
			archive_writer_add_alias(packer->writer, own, name);
	} else {
		archive_writer_add_file(packer->writer, own, fd);
	}
	packer->totals.added++;
	file_close(fd);
}

static struct binary *first_needed(const struct packer *packer, enum binary_kind kind)
{
	array_for_each (binary, &packer->request->catalog->binaries)
		if ((*binary)->kind == kind && packer->request->is_needed[(*binary)->id])
			return *binary;
	return NULL;
}

static void add_kernel(struct packer *packer)
{
	struct binary *kernel = first_needed(packer, BINARY_KERNEL);
	struct binary *module = first_needed(packer, BINARY_MODULE);
	const struct elf_file *code = kernel ? locate_part(kernel, PART_CODE) : NULL;
	bool has_vmlinux = kernel && locate_part(kernel, PART_SYMBOLS);
	const char *name = NULL;

	if (code && is_usable(&kernel->origin.build_id))
		name = add_in(packer, folder_of_binary(packer, kernel), "elf", code);
	else if (code)
		name = add_by_path(packer, ARCHIVED_VMLINUX, code);
	if (has_vmlinux) {
		add_debug_files(packer, kernel, code, name);
		packer->totals.added++;
	}
	if (module || (kernel && (!has_vmlinux || kernel->catalog->settings.kallsyms)))
		add_kallsyms(packer, module ? module : kernel, has_vmlinux);
}

static void add_jit_file(struct packer *packer, struct binary *binary)
{
	const char *path = binary_jit_path(binary);
	int fd = locate_open_jit_file(binary);
	bool is_refused = fd < 0 && errno == EXDEV;

	symbols_jit_loads(binary); /* finds out whether a jitdump is one */
	if (binary->problem) {
		leave_out(packer, binary->problem, "");
	} else if (fd < 0) {
		leave_out(packer, binary->long_name,
			  is_refused ? " is a link that another user could have made"
				     : ", which would name generated code, was not found");
	} else if (!buildid_cache_can_hold(path)) {
		leave_out(packer, binary->long_name,
			  " has a path that could lead out of the cache");
	} else {
		archive_writer_add_file(
			packer->writer,
			arena_format(&packer->text, "%s%s", packer->request->own_folder, path), fd);
		packer->totals.added++;
	}
	file_close(fd);
}

struct archive_totals archive_contents_write(struct archive_writer *writer,
					     const struct archive_request *request)
{
	struct packer packer = { .writer = writer, .request = request };

	progress_begin(request->progress, "Compressing", 0);
	add_kernel(&packer);
	array_for_each (binary, &request->catalog->binaries) {
		if (!request->is_needed[(*binary)->id] || binary_is_in_kernel(*binary))
			continue;
		if (binary_has_file_offsets(*binary))
			add_program(&packer, *binary);
		else
			add_jit_file(&packer, *binary);
	}
	interner_free(&packer.ids);
	array_free(&packer.folders);
	map_free(&packer.code_by_folder);
	arena_free(&packer.text);
	return packer.totals;
}
