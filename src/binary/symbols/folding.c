#include "binary/symbols/folding.h"

#include "base/buffer.h"
#include "base/interner.h"
#include "base/text.h"
#include "binary/elf/demangle.h"

enum { LONGEST_LIST = 400 };

bool folding_is_possible_in(const struct elf_file *code)
{
	struct elf_section section;
	struct cursor comment = code && elf_file_find_section(code, ".comment", &section)
					? elf_file_section_bytes(code, &section)
					: (struct cursor){ 0 };

	return elf_file_has_section(code, ".note.gnu.gold-version") ||
	       (comment.left && (memmem(comment.at, comment.left, "LLD ", 4) ||
				 memmem(comment.at, comment.left, "mold ", 5)));
}

/* Nobody gives a mangled name an alias by hand. In C, some name of a function that has aliases is
 * nearly always weak or versioned, or starts with an underscore. GCC folds only what is static. */
static bool shows_aliases(const struct folding *folding, const struct symbol *symbol)
{
	return !demangle_applies_to(symbol->name) &&
	       (*symbol->name == '_' || strchr(symbol->name, '@') ||
		symbol->binding == BINDING_WEAK ||
		(symbol->binding == BINDING_GLOBAL && !folding->linker_can_fold));
}

static int compare_names(const void *left, const void *right)
{
	return strcmp(*(const char *const *)left, *(const char *const *)right);
}

const char *folding_name(const struct folding *folding, const struct symbol *symbol,
			 struct arena *arena)
{
	size_t count;
	const struct symbol *aliases = symbol_table_aliases(folding->symbols, symbol, &count);
	ARRAY(const char *) names = { 0 };
	struct interner seen = { 0 };
	struct arena scratch = { 0 };
	struct buffer list = { 0 };

	for (size_t i = 0; count && i <= count; i++) {
		const struct symbol *each = i < count ? &aliases[i] : symbol;

		if (shows_aliases(folding, each)) {
			names.count = 0;
			break;
		}
		if (each->end != symbol->end)
			continue;

		const char *plain = demangle(&scratch, each->name);
		size_t length =
			demangle_applies_to(each->name) ? strlen(plain) : strcspn(plain, ".");

		if (intern(&seen, plain, length) == names.count)
			array_push(&names, folding->keep_mangled ? each->name : plain);
	}
	array_sort(&names, compare_names);
	for (size_t i = 0; names.count > 1 && i < names.count; i++) {
		buffer_add_text(&list, i ? FOLDED_SEPARATOR : "");
		if (list.count > LONGEST_LIST) {
			buffer_format(&list, "%zu more", names.count - i);
			break;
		}
		buffer_add_text(&list, names.items[i]);
	}

	const char *name = list.count ? arena_copy_string(arena, buffer_text(&list)) : NULL;

	array_free(&names);
	interner_free(&seen);
	arena_free(&scratch);
	array_free(&list);
	return name;
}
