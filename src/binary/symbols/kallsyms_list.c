#include "binary/symbols/kallsyms_list.h"

#include "base/cache.h"
#include "base/file.h"
#include "base/sort.h"

#include <ctype.h>
#include <sys/mman.h>
#include <sys/stat.h>

/* Change it with the layout of a line, or when the same text would give others. */
#define CACHE_FORMAT "kallsyms 1, plumb " PLUMB_VERSION

enum { USUAL_LINE_LENGTH = 32 /* or more */ };

static const char *after_blanks(const char *at, const char *end)
{
	while (at < end && (*at == ' ' || *at == '\t'))
		at++;
	return at;
}

static struct cursor word_at(const char *at, const char *end)
{
	const char *start = at = after_blanks(at, end);

	while (at < end && (unsigned char)*at > ' ')
		at++;
	return cursor_over(start, (size_t)(at - start), false);
}

static const char *end_of(struct cursor word)
{
	return (const char *)word.at + word.left;
}

struct cursor kallsyms_list_name(const struct kallsyms_list *list, const struct kallsyms_line *line)
{
	return word_at(list->text + line->name_at, list->end);
}

struct cursor kallsyms_list_module(const struct kallsyms_list *list,
				   const struct kallsyms_line *line)
{
	return word_at(end_of(kallsyms_list_name(list, line)), list->end);
}

/* Without a branch on each digit's kind, which cannot be predicted. Returns where they end. */
static const char *parse_digits(const char *at, const char *end, uint64_t *number)
{
	uint64_t sum = 0;

	for (; at < end && isxdigit((unsigned char)*at); at++)
		sum = sum << 4 | (uint64_t)((*at & 0xf) + 9 * (*at >> 6));
	*number = sum;
	return at;
}

struct parser {
	struct kallsyms_list *list;
	bool is_damaged, has_end, has_hidden;
};

static void parse_line(struct parser *parser, const char *at, const char *end)
{
	struct kallsyms_list *list = parser->list;
	uint64_t address;
	const char *digits_end = parse_digits(at, end, &address);
	const struct cursor type = word_at(digits_end, end);
	const char *name = after_blanks(end_of(type), end);

	if ((const char *)type.at == digits_end || name == end || (unsigned char)*name <= ' ') {
		parser->is_damaged = true;
		return;
	}

	bool is_code = (*type.at | 0x20) == 't' || (*type.at | 0x20) == 'w';

	/* These only mark where code ends. */
	if (end - name > 1 && name[0] == '_' && name[1] == 'e') {
		bool is_end = kallsyms_word_is(word_at(name, end), "_etext");

		parser->has_end |= is_end;
		is_code &= !is_end && !kallsyms_word_is(word_at(name, end), "_einittext");
	}
	parser->has_hidden |= !address;
	if (address && *name != '$') /* ARM's marks for kinds of code */
		array_push(&list->lines,
			   (struct kallsyms_line){ address, (uint32_t)(name - list->text), is_code,
						   end[-1] == ']' });
}

static void parse(struct kallsyms_list *list)
{
	static const char byte_order_mark[] = "\xef\xbb\xbf";
	const size_t size = (size_t)(list->end - list->text);
	const char line_end = memchr(list->text, '\n', size) ? '\n' : '\r';
	struct parser parser = { list, .is_damaged = memchr(list->text, '\0', size) };
	const char *at = list->text;

	if (size >= strlen(byte_order_mark) &&
	    memcmp(at, byte_order_mark, strlen(byte_order_mark)) == 0)
		at += strlen(byte_order_mark);
	array_reserve(&list->lines, size / USUAL_LINE_LENGTH);
	while ((at = after_blanks(at, list->end)) < list->end) {
		const char *found = memchr(at, line_end, (size_t)(list->end - at));
		const char *end = found ? found : list->end;

		while (end > at && (unsigned char)end[-1] <= ' ')
			end--;
		if (end > at)
			parse_line(&parser, at, end);
		parser.is_damaged |= !found;
		at = found ? found + 1 : list->end;
	}
	sort_by_leading_u64(list->lines.items, list->lines.count, sizeof(struct kallsyms_line));
	list->is_whole = !parser.is_damaged && parser.has_end && list->lines.count;
	list->is_hidden = parser.has_hidden && !list->lines.count;
}

/* The kernel's own file has no size, and cannot be mapped. */
static bool load(struct kallsyms_list *list, const char *path, struct stat *status)
{
	struct buffer text = { 0 };
	int fd = file_open_regular(path);
	bool was_read = fd >= 0 && fstat(fd, status) == 0 && status->st_size <= INT32_MAX;

	if (was_read) {
		list->text = mmap(NULL, (size_t)status->st_size, PROT_READ,
				  MAP_PRIVATE | MAP_POPULATE, fd, 0);
		list->is_mapped = list->text != MAP_FAILED;
		was_read = list->is_mapped || file_read_rest(fd, &text);
		if (!list->is_mapped)
			list->text = buffer_text(&text);
		list->end = list->text + (list->is_mapped ? (size_t)status->st_size : text.count);
	}
	file_close(fd);
	return was_read;
}

bool kallsyms_list_read(struct kallsyms_list *list, const char *path)
{
	struct stat status;

	if (!load(list, path, &status))
		return false;
	parse(list);
	return true;
}

bool kallsyms_list_read_copy(struct kallsyms_list *list, const char *path)
{
	struct buffer key = { 0 }, lines = { 0 };
	struct stat status;

	if (!load(list, path, &status))
		return false;
	buffer_add_text(&key, CACHE_FORMAT);
	cache_key_add_file(&key, &status);
	if (list->is_mapped)
		cache_load(&key, &lines);
	list->lines.items = (void *)lines.items;
	list->lines.count = list->lines.capacity = lines.count / sizeof *list->lines.items;
	list->is_whole = lines.count;
	if (!lines.count)
		parse(list);
	if (!lines.count && list->is_whole && list->is_mapped)
		cache_store(&key, &(struct buffer){ (void *)list->lines.items,
						    .count = list->lines.count *
							     sizeof *list->lines.items });
	array_free(&key);
	return true;
}

size_t kallsyms_list_count_up_to(const struct kallsyms_list *list, uint64_t address)
{
	return count_by_leading_u64(list->lines.items, list->lines.count,
				    sizeof(struct kallsyms_line), address);
}

void kallsyms_list_free(struct kallsyms_list *list)
{
	if (list->is_mapped)
		munmap((void *)list->text, (size_t)(list->end - list->text));
	else
		free((void *)list->text);
	array_free(&list->lines);
	*list = (struct kallsyms_list){ 0 };
}
