#include "binary/files/locate.h"

#include "base/file.h"
#include "base/path.h"
#include "base/text.h"
#include "binary/elf/vdso.h"
#include "binary/files/archive_layout.h"
#include "binary/files/buildid_cache.h"
#include "binary/files/catalog_state.h"
#include "binary/files/copies.h"
#include "binary/files/debuginfod.h"

#include <elfutils/libdwelf.h>
#include <fcntl.h>
#include <sys/sysmacros.h>
#include <zlib.h>

#define DEBUG_ROOT "/usr/lib/debug"

static const struct catalog_settings *settings_of(const struct binary *binary)
{
	return &binary->catalog->settings;
}

static const char *symfs_of(const struct binary *binary)
{
	return settings_of(binary)->symfs ? settings_of(binary)->symfs : "";
}

/* Takes over `path`, which may be NULL. */
static struct elf_file *open_path(const struct binary *binary, char *path)
{
	enum elf_access access = settings_of(binary)->live ? ELF_COPIED : ELF_MAPPED;
	struct elf_file *file = path ? elf_file_open(path, access) : NULL;

	free(path);
	if (file && file->fd >= 0 && file_descriptors_are_scarce(file->fd))
		elf_file_detach(file);
	return file;
}

static struct elf_file *keep_if(struct elf_file *file, bool wanted)
{
	if (!wanted)
		elf_file_close(file);
	return wanted ? file : NULL;
}

static struct elf_file *open_build(const struct binary *binary, const struct build_id *id,
				   char *path)
{
	struct elf_file *file = open_path(binary, path);

	return keep_if(file, file && id->size && build_id_equals(&file->build_id, id));
}

/* Takes over `path`, which may be NULL. */
static struct elf_file *open_same_code(const struct binary *binary, char *path)
{
	uint64_t hash = mapped_content_hash(&binary->origin);

	if (!hash)
		return open_build(binary, &binary->build_id, path);

	struct elf_file *file = open_path(binary, path);

	return keep_if(file, file && elf_file_content_hash(file) == hash);
}

static char *cached_path(const struct binary *binary, const char *part)
{
	struct build_id id = buildid_cache_id(binary);

	return buildid_cache_path(settings_of(binary)->buildid_dir, &id, part);
}

static char *build_id_path(const char *root, const struct build_id *id)
{
	struct build_id_text text = build_id_text(id);

	return format_string("%s" DEBUG_ROOT "/.build-id/%.2s/%s.debug", root, text.hex,
			     text.hex + 2);
}

static bool is_another_node(const struct elf_file *file, const struct file_node *node)
{
	/* Overlays and subvolumes show stat a device of their own, and then nothing compares. */
	if (!node->inode || file->status.st_dev != makedev(node->major, node->minor))
		return false;
	/* `perf inject --jit` gives each of its files a generation of 1. */
	return file->status.st_ino != node->inode ||
	       (node->generation > 1 && file->generation &&
		file->generation != (uint32_t)node->generation);
}

/* Then a copy of what is at that path cannot stand for both. */
static bool path_had_other_contents(const struct binary *binary)
{
	array_for_each (other, &binary->catalog->binaries)
		if (text_equals((*other)->origin.path, binary->origin.path) &&
		    mapped_content_hash(&(*other)->origin) != mapped_content_hash(&binary->origin))
			return true;
	return false;
}

static bool is_later(struct timespec a, struct timespec b)
{
	return a.tv_sec != b.tv_sec ? a.tv_sec > b.tv_sec : a.tv_nsec > b.tv_nsec;
}

/* Why `file` cannot be what the recording mapped, or NULL if it can. */
static const char *objection_to(struct binary *binary, const struct elf_file *file)
{
	const struct catalog_settings *settings = settings_of(binary);

	if (binary->build_id.size) {
		if (build_id_equals(&file->build_id, &binary->build_id))
			return NULL;
		return arena_format(&binary->arena,
				    "%s is another build: the recorded one has build id %s",
				    text_printable(&binary->arena, file->path),
				    build_id_text(&binary->build_id).hex);
	}

	uint64_t hash = mapped_content_hash(&binary->origin);

	/* The user's copy may have more symbols than what ran. */
	if (hash && (elf_file_content_hash(file) == hash ||
		     (settings->symfs && !archive_layout_is_adopted(settings) &&
		      !path_had_other_contents(binary))))
		return NULL;
	if (hash)
		return arena_format(&binary->arena, "%s has been replaced since it was recorded",
				    binary->long_name);
	/* There is only the file's history to go by, which a copy does not have. */
	if (settings->symfs || binary->kind != BINARY_FILE)
		return NULL;
	if (is_another_node(file, &binary->origin.node) ||
	    (settings->recorded_by.tv_sec && is_later(file->status.st_mtim, settings->recorded_by)))
		return arena_format(
			&binary->arena,
			"%s has been replaced since it was recorded, and the recording has no build id for it",
			binary->long_name);
	return NULL;
}

static struct elf_file *open_at_recorded_place(struct binary *binary)
{
	const struct catalog_settings *settings = settings_of(binary);
	/* An archive's folder has only what lacks a build id. */
	const char *root = buildid_cache_id(binary).size && archive_layout_is_adopted(settings)
				   ? ""
				   : symfs_of(binary);
	struct elf_file *file = NULL;

	switch (binary->kind) {
	case BINARY_FILE:
		if (*binary->origin.path != '/')
			return NULL;
		return open_path(binary, format_string("%s%s", root,
						       settings->symfs_is_flat
							       ? strrchr(binary->origin.path, '/')
							       : binary->origin.path));
	case BINARY_VDSO:
		if (!binary->build_id.size && *root)
			file = open_path(
				binary,
				format_string("%s%s", root, archive_layout_vdso(&binary->origin)));
		if (file || (!binary->build_id.size && !settings->same_kernel_release))
			return file;
		return vdso_of_this_process(&binary->origin);
	case BINARY_KERNEL:
		return open_path(binary, settings->vmlinux ? copy_string(settings->vmlinux) : NULL);
	default:
		return NULL;
	}
}

static void set_code(struct binary *binary, struct elf_file *file)
{
	binary->parts[PART_CODE] = file;
	if (file && !binary->build_id.size)
		binary->build_id = file->build_id;
}

/* Not [vsyscall] and its like. */
static bool should_have_a_file(const struct binary *binary)
{
	return binary->kind == BINARY_FILE && *binary->origin.path == '/' &&
	       !binary_is_a_runtimes(binary);
}

static void look_for_code(struct binary *binary)
{
	struct elf_file *file = open_at_recorded_place(binary);
	const char *objection = file ? objection_to(binary, file) : NULL;

	file = keep_if(file, !objection);
	if (!file)
		file = open_same_code(
			binary, cached_path(binary, binary->kind == BINARY_VDSO ? "vdso" : "elf"));
	if (!file)
		file = open_same_code(
			binary, debuginfod_fetch(binary, DEBUGINFOD_EXECUTABLE, &binary->build_id));
	set_code(binary, file);
	if (file || binary->kind == BINARY_VDSO)
		return;
	if (objection) {
		binary->fault = BINARY_OTHER_BUILD;
		binary->problem = objection;
	} else if (should_have_a_file(binary)) {
		binary->fault = BINARY_NOT_FOUND;
		binary->problem = arena_format(
			&binary->arena, "%s was not found, or cannot be read", binary->long_name);
	}
}

void locate_in_process(struct binary *binary, const struct mapped_file *mapping)
{
	struct elf_file *file = binary->parts[PART_CODE];

	if (file || (binary->missed_in && binary->missed_in == mapping->pid))
		return;
	if (binary->kind == BINARY_FILE)
		file = identities_open(&binary->catalog->identities, mapping);
	else if (!(file = vdso_of_this_process(mapping)))
		file = vdso_of_running_process(mapping);
	binary->missed_in = file ? 0 : mapping->pid;
	binary->catalog->searches++;
	copies_replace_descriptor(binary->catalog, file);
	set_code(binary, file);
	/* Later, only an id could tell the right file from one that took its place. */
	binary->looked_for_code = file || !buildid_cache_id(binary).size;
}

static bool has_debug_parts(const struct binary *binary)
{
	return binary->parts[PART_SYMBOLS] && binary->parts[PART_DWARF];
}

/* Takes from `file`, which may be NULL, the parts that are still missing. */
static void offer(struct binary *binary, struct elf_file *file)
{
	bool used = file == binary->parts[PART_CODE];

	if (!binary->parts[PART_SYMBOLS] && elf_file_has_section(file, ".symtab")) {
		binary->parts[PART_SYMBOLS] = file;
		used = true;
	}
	if (!binary->parts[PART_DWARF] && (elf_file_has_section(file, ".debug_info") ||
					   elf_file_has_section(file, ".debug_frame"))) {
		binary->parts[PART_DWARF] = file;
		used = true;
	}
	keep_if(file, used);
}

static void offer_if(struct binary *binary, struct elf_file *file, bool is_same_build)
{
	if (file && !is_same_build && !binary->rejected_debug_file)
		binary->rejected_debug_file = text_printable(
			&binary->arena, arena_copy_string(&binary->arena, file->path));
	offer(binary, keep_if(file, is_same_build));
}

/* Takes over `path`, which may be NULL. */
static void offer_path(struct binary *binary, char *path)
{
	struct elf_file *file = open_path(binary, path);

	offer_if(binary, file, file && build_id_equals(&file->build_id, &binary->build_id));
}

static bool has_checksum(const struct elf_file *file, uint32_t checksum)
{
	struct cursor bytes = elf_file_bytes(file, 0, (uint64_t)file->status.st_size);

	return crc32_z(0, bytes.at, bytes.left) == checksum;
}

static void follow_debug_link(struct binary *binary)
{
	const struct elf_file *code = binary->parts[PART_CODE];
	const char *path = binary->origin.path;
	uint32_t checksum;
	const char *link = code ? dwelf_elf_gnu_debuglink(code->elf, &checksum) : NULL;
	static const struct {
		const char *root, *subfolder;
	} places[] = { { "", "" }, { "", ".debug/" }, { DEBUG_ROOT, "" } };

	for (size_t i = 0; link && i < COUNT_OF(places) && !has_debug_parts(binary); i++) {
		struct elf_file *file = open_path(
			binary, format_string("%s%s%.*s%s%s", symfs_of(binary), places[i].root,
					      (int)(text_base_name(path) - path), path,
					      places[i].subfolder, link));

		if (file && code->build_id.size)
			offer_if(binary, file, build_id_equals(&file->build_id, &code->build_id));
		else if (file)
			offer_if(binary, file, has_checksum(file, checksum));
	}
}

static void look_for_debug_files(struct binary *binary)
{
	const struct build_id *id = &binary->build_id;
	const char *symfs = symfs_of(binary), *path = binary->origin.path;

	offer(binary, binary->parts[PART_CODE]);
	if (has_debug_parts(binary))
		return;

	char *paths[] = {
		id->size ? build_id_path(symfs, id) : NULL,
		id->size && *symfs ? build_id_path("", id) : NULL,
		id->size ? format_string("%s" DEBUG_ROOT "%s.debug", symfs, path) : NULL,
		id->size ? format_string("%s" DEBUG_ROOT "%s", symfs, path) : NULL,
		cached_path(binary, "debug"),
		cached_path(binary, "symbols"),
		cached_path(binary, "elf"), /* it may have been stripped since it was recorded */
	};

	for (size_t i = 0; i < COUNT_OF(paths); i++) {
		if (has_debug_parts(binary))
			free(paths[i]);
		else
			offer_path(binary, paths[i]);
	}
	follow_debug_link(binary);
}

struct elf_file *locate_part(struct binary *binary, enum binary_part part)
{
	if (binary->kind == BINARY_KERNEL && settings_of(binary)->ignores_vmlinux)
		return NULL;
	if (!binary->looked_for_code) {
		binary->looked_for_code = true;
		look_for_code(binary);
	}
	if (part != PART_CODE && !binary->looked_for_debug_files) {
		binary->looked_for_debug_files = true;
		look_for_debug_files(binary);
	}
	return binary->parts[part];
}

bool locate_download_debug_file(struct binary *binary)
{
	const struct build_id *id = &binary->build_id;

	if (binary->asked_for_debug_file || locate_part(binary, PART_DWARF))
		return false;
	binary->asked_for_debug_file = true;

	struct elf_file *file =
		open_build(binary, id, debuginfod_fetch(binary, DEBUGINFOD_DEBUG_FILE, id));
	bool was_found = file;

	offer(binary, file);
	return was_found;
}

char *locate_beside(const char *file, const char *link)
{
	char *real = realpath(file, NULL);
	char *path = real ? format_string("%.*s%s", (int)(text_base_name(real) - real), real, link)
			  : NULL;

	free(real);
	return path;
}

struct elf_file *locate_shared_dwarf(struct binary *binary, const struct elf_file *dwarf,
				     const char *link, const struct build_id *id)
{
	const char *symfs = symfs_of(binary);
	struct elf_file *file = open_build(binary, id,
					   *link == '/' ? format_string("%s%s", symfs, link)
							: locate_beside(dwarf->path, link));

	if (!file)
		file = open_build(binary, id, build_id_path(symfs, id));
	if (!file && *symfs)
		file = open_build(binary, id, build_id_path("", id));
	if (!file)
		file = open_build(
			binary, id,
			buildid_cache_path(settings_of(binary)->buildid_dir, id, "debug"));
	if (!file)
		file = open_build(binary, id, debuginfod_fetch(binary, DEBUGINFOD_DEBUG_FILE, id));
	return file;
}

struct elf_file *locate_package(struct binary *binary)
{
	struct elf_file *file =
		open_path(binary, format_string("%s.dwp", locate_part(binary, PART_DWARF)->path));

	if (!file)
		file = open_path(binary,
				 format_string("%s%s.dwp", symfs_of(binary), binary->origin.path));
	return keep_if(file, elf_file_has_section(file, ".debug_cu_index"));
}

void locate_close_parts(struct binary *binary)
{
	for (size_t part = 0; part < PART_COUNT; part++) {
		struct elf_file *file = binary->parts[part];

		for (size_t other = part; other < PART_COUNT; other++)
			if (binary->parts[other] == file)
				binary->parts[other] = NULL;
		elf_file_close(file);
	}
	binary->looked_for_code = binary->looked_for_debug_files = false;
	binary->missed_in = 0;
}

const char *binary_jit_path(const struct binary *binary)
{
	return binary->kind == BINARY_JITDUMP ? binary->origin.path : binary->long_name;
}

int locate_open_jit_file(const struct binary *binary)
{
	if (settings_of(binary)->live)
		return binary->kind == BINARY_JITDUMP ? identity_open_by_inode(&binary->origin)
						      : -1;

	char *path = format_string("%s%s", symfs_of(binary), binary_jit_path(binary));
	int fd = path_open_offered(AT_FDCWD, path);

	free(path);
	return fd;
}
