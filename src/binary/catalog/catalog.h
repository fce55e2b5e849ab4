/* All the binaries of one recording, each once however often it is mapped. */
#pragma once

#include "base/language.h"
#include "binary/files/catalog_state.h"

/* Fails if a path that the user gave leads nowhere. */
bool catalog_check_settings(const struct catalog_settings *search, struct error *error);

struct catalog *catalog_new(const struct catalog_settings *settings);

enum binary_kind catalog_kind_of(const struct mapped_file *mapping);

/* For a live catalog, as identities_fill_in. */
void catalog_identify(struct catalog *catalog, struct mapped_file *mapping, uint64_t mapped_at);

/* The binary that `mapping` maps, or NULL if that is not code. In a live catalog this opens the
 * file at once, while it can still be found. */
struct binary *catalog_find(struct catalog *catalog, const struct mapped_file *mapping);

/* The binary of one function that the kernel has generated, named after it. */
struct binary *catalog_find_kernel_code(struct catalog *catalog, const struct mapped_file *mapping);

struct binary *catalog_find_language(struct catalog *catalog, enum language language);

/* Its files are looked for again if they are needed. */
void catalog_close_binary(struct binary *binary);
/* It stays in the catalog as a binary with no name, until another takes its place. */
void catalog_forget_binary(struct binary *binary);

void catalog_free(struct catalog *catalog);
