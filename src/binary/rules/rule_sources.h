/* The ways to work out a rule, from a binary's tables and its code. For this folder only. */
#pragma once

#include "base/go_thread.h"
#include "binary/image/image.h"
#include "binary/rules/known_rules.h"
#include "binary/symbols/symbols.h"

/* One byte of a binary, by both its numbers. */
struct code_place {
	uint64_t offset, address;
};

/* Copies the CODE_CONTEXT bytes on each side of `offset`. */
bool image_read_around(const struct image *image, uint64_t offset, uint8_t *bytes);

/* As symbols_at, but quick if there is none. */
struct symbol_place image_symbol_at(struct image *image, struct code_place place);

/* Fails outside Go's code. `extent` gets the bounds of the function and of the rule. */
bool go_rules_decode(struct image *image, uint64_t address, struct unwind_rule *rule,
		     struct fde *extent);
struct go_layout go_rules_layout(struct image *image);

struct rule_reach x86_rules_decode(struct image *image, struct code_place place,
				   struct unwind_rule *rule);
bool x86_rules_follows_call(struct image *image, struct code_place place);
uint64_t x86_rules_function_start(struct image *image, struct code_place inside);
bool x86_rules_infer(struct image *image, struct code_place inside, bool after_call,
		     struct unwind_rule *rule);

void link_rules_decode(struct image *image, struct code_place place, struct unwind_rule *rule);
bool link_rules_follows_call(struct image *image, struct code_place place);
