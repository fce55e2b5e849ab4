/* Works out the rule for an address, from a binary's tables and its code. For image.c only. */
#pragma once

#include "binary/known_rules.h"
#include "binary/unwind_tables.h"
#include "unwind/code_reader.h"

struct image {
	struct binary *binary;
	struct elf_file *code;
	const struct arch *arch;
	struct segments segments;
	struct unwind_tables tables;
	struct code_reader reader; /* for an architecture with a link register */
	struct known_rules rules;
	struct map follows_call; /* by offset */
	unsigned symbol_searches;
};

/* One byte of a binary, by both its numbers. */
struct code_place {
	uint64_t offset, address;
};

/* Copies the CODE_CONTEXT bytes on each side of `offset`. */
bool image_read_around(const struct image *image, uint64_t offset, uint8_t *bytes);

struct rule_reach x86_rules_decode(struct image *image, struct code_place place,
				   struct unwind_rule *rule);
bool x86_rules_follows_call(struct image *image, struct code_place place);

void link_rules_decode(struct image *image, struct code_place place, struct unwind_rule *rule);
bool link_rules_follows_call(struct image *image, struct code_place place);
