#include "binary/files/identity.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/process_memory.h"

#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <sys/sysmacros.h>

enum { MOST_VERSIONS = 1 << 14 };

/* The process may have its own root, and the file may be gone from there already. */
enum route { BY_OUR_ROOT, BY_ITS_ROOT, BY_MAPPING, BY_PROGRAM, ROUTE_COUNT };

struct route_path {
	char text[PATH_MAX + 32];
};

static const char *path_by(enum route route, const struct mapped_file *mapping,
			   struct route_path *path)
{
	if (route == BY_OUR_ROOT)
		return mapping->path;
	if (route == BY_ITS_ROOT)
		snprintf(path->text, sizeof path->text, "/proc/%d/root%s", mapping->pid,
			 mapping->path);
	else if (route == BY_MAPPING)
		snprintf(path->text, sizeof path->text, "/proc/%d/map_files/%" PRIx64 "-%" PRIx64,
			 mapping->pid, mapping->start, mapping->start + mapping->size);
	else
		snprintf(path->text, sizeof path->text, "/proc/%d/exe", mapping->pid);
	return path->text;
}

/* Overlays and network file systems may show stat other numbers than they show perf events. Then
 * the path has to do, as the process itself would follow it. */
static bool is_node(const struct stat *status, const struct file_node *node, enum route route)
{
	return status->st_ino == node->inode ||
	       (route == BY_ITS_ROOT && status->st_dev != makedev(node->major, node->minor));
}

/* A time in the future is by another machine's clock. */
static bool is_since(struct timespec time, uint64_t since)
{
	return since && ns_of_timespec(time) > since &&
	       ns_of_timespec(time) <= clock_ns(CLOCK_REALTIME);
}

/* A copy can keep the time of modification, and a new name or link changes the other time too. So
 * that one counts only once the process has let go of the file. */
static bool has_changed(const struct stat *status, const struct mapped_file *mapping,
			uint64_t mapped_at)
{
	struct route_path path;
	struct stat mapped;

	if (is_since(status->st_mtim, mapped_at))
		return true;
	if (!is_since(status->st_ctim, mapped_at) || path_is_packaged(mapping->path))
		return false;
	for (enum route route = BY_MAPPING; route < ROUTE_COUNT; route++)
		if (stat(path_by(route, mapping, &path), &mapped) == 0 &&
		    mapped.st_ino == status->st_ino)
			return false;
	return true;
}

/* For a version that is new, `is_new` is set and the result is all zeroes. */
static struct identity *identity_of(struct identities *known, const struct stat *status,
				    bool *is_new)
{
	const uint64_t version[] = { status->st_dev, status->st_ino, (uint64_t)status->st_size,
				     ns_of_timespec(status->st_ctim) };

	if (known->by_version.count == MOST_VERSIONS)
		identities_free(known);

	uint32_t index = intern(&known->versions, version, sizeof version);

	*is_new = index == known->by_version.count;
	array_grow_zeroed(&known->by_version, index + (size_t)1);
	return &known->by_version.items[index];
}

static struct identity identify_open(struct identities *known, const struct elf_file *file)
{
	bool is_new;
	struct identity *identity = identity_of(known, &file->status, &is_new);

	identity->build_id = file->build_id;
	if (!file->build_id.size && !identity->content_hash)
		identity->content_hash = elf_file_content_hash(file);
	return *identity;
}

static struct identity identify(struct identities *known, const char *path,
				const struct stat *status)
{
	bool is_new;
	struct identity identity = *identity_of(known, status, &is_new);
	struct elf_file *file = is_new ? elf_file_open(path, ELF_COPIED) : NULL;

	if (file)
		identity = identify_open(known, file);
	/* It may have been written to even now. */
	if (file && (ns_of_timespec(file->status.st_mtim) != ns_of_timespec(status->st_mtim) ||
		     file->status.st_ino != status->st_ino || elf_file_was_overwritten(file)))
		identity = (struct identity){ .content_hash = CONTENT_UNKNOWN };
	elf_file_close(file);
	return identity;
}

void identities_fill_in(struct identities *known, struct mapped_file *mapping, uint64_t mapped_at)
{
	struct identity identity = { .content_hash = CONTENT_UNKNOWN };
	struct route_path room;
	struct stat status;

	if (mapping->build_id.size || *mapping->path != '/')
		return;
	for (enum route route = 0; route < ROUTE_COUNT; route++) {
		const char *path = path_by(route, mapping, &room);

		if (stat(path, &status) != 0 || !is_node(&status, &mapping->node, route))
			continue;
		if (!has_changed(&status, mapping, mapped_at))
			identity = identify(known, path, &status);
		break;
	}
	mapping->build_id = identity.build_id;
	if (identity.content_hash)
		mapping->node.generation = identity.content_hash;
}

static bool is_what_was_mapped(struct identities *known, const struct elf_file *file,
			       const struct mapped_file *mapping)
{
	if (mapping->build_id.size)
		return build_id_equals(&file->build_id, &mapping->build_id);
	return identify_open(known, file).content_hash == mapped_content_hash(mapping);
}

static struct elf_file *open_by(struct identities *known, enum route route,
				const struct mapped_file *mapping)
{
	bool is_known = mapping->build_id.size || mapped_content_hash(mapping) > CONTENT_UNKNOWN;
	struct route_path path;
	struct elf_file *file = is_known && *mapping->path == '/'
					? elf_file_open(path_by(route, mapping, &path), ELF_COPIED)
					: NULL;

	if (file && is_what_was_mapped(known, file, mapping))
		return file;
	elf_file_close(file);
	return NULL;
}

struct elf_file *identities_open(struct identities *known, const struct mapped_file *mapping)
{
	struct elf_file *file = open_by(known, BY_OUR_ROOT, mapping);

	/* The build id proves whether what is found that way is the same. */
	if (!file && mapping->stand_in && mapping->build_id.size) {
		struct mapped_file seen = *mapping;

		seen.pid = mapping->stand_in;
		return open_by(known, BY_ITS_ROOT, &seen);
	}
	if (file || !process_exists(mapping->pid))
		return file;
	for (enum route route = BY_ITS_ROOT; !file && route < ROUTE_COUNT; route++)
		file = open_by(known, route, mapping);
	return file;
}

int identity_open_by_inode(const struct mapped_file *mapping)
{
	struct route_path path;
	struct stat status;

	for (enum route route = BY_PROGRAM; route--;) {
		int fd = file_open_regular(path_by(route, mapping, &path));

		if (fd >= 0 && fstat(fd, &status) == 0 && status.st_ino == mapping->node.inode)
			return fd;
		file_close(fd);
	}
	return -1;
}

void identities_free(struct identities *known)
{
	interner_free(&known->versions);
	array_free(&known->by_version);
}
