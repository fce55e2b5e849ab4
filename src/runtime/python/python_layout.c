#include "runtime/python/python_layout.h"

enum { FIRST_MINOR = 9, FIRST_WITH_OFFSETS = 13, LAST_MINOR = 15, RELEASE_CANDIDATE = 0xc };

/* clang-format off */
#define IN_ALL_OLD_VERSIONS \
	.next_thread = 8, .code_class = 8, .string_length = 16, .string_state = 32, \
	.string_kind_shift = 2, .bytes_size = 16, .bytes_data = 32
#define BEFORE_3_11 \
	IN_ALL_OLD_VERSIONS, .interpreters = 32, .first_thread = 8, .thread_id = 176, \
	.thread_frame = 24, .linkage = PYTHON_ALL_FROM_C, .frame_previous = 24, .frame_code = 32, \
	.frame_globals = 48, \
	.code_first_line = 40, .code_texts = { 112, 104, 120 }, .code_instructions = 176, \
	.ascii_size = 48, .compact_size = 72
#define WITH_CFRAMES \
	IN_ALL_OLD_VERSIONS, .interpreters = 40, .thread_frame = 56, .has_cframes = true, \
	.frame_instruction = 56, .code_texts = { 128, 112, 136 }

/* Tests hold these to each version's headers. `interpreters` counts from _PyRuntime. */
static const struct python_layout old_layouts[FIRST_WITH_OFFSETS - FIRST_MINOR] = {
	{ BEFORE_3_11, .frame_instruction = 104 },
	{ BEFORE_3_11, .frame_instruction = 96 },
	{ WITH_CFRAMES, .first_thread = 16, .thread_id = 152, .linkage = PYTHON_CFRAMES,
	  .cframe_frame = 8, .cframe_previous = 16, .frame_previous = 48, .frame_code = 32,
	  .code_first_line = 72, .code_instructions = 184, .ascii_size = 48, .compact_size = 72 },
	{ WITH_CFRAMES, .first_thread = 72, .thread_id = 136, .linkage = PYTHON_ENTRY_FRAMES,
	  .cframe_previous = 8, .frame_previous = 8, .frame_owner = 70,
	  .code_first_line = 68, .code_instructions = 192,
	  .ascii_size = 40, .compact_size = 56 },
};

/* Which word of _Py_DebugOffsets each group of offsets starts at, and those that have moved within
 * theirs. A group's first word is the size of its structure. */
static const struct debug_offsets {
	uint8_t interpreter, thread, thread_id, frame, code, object, bytes, string;
} debug_offsets[LAST_MINOR - FIRST_WITH_OFFSETS + 1] = {
	{ 6, 19, 24, 28, 34, 44, 64, 67 },
	{ 6, 22, 27, 31, 39, 50, 74, 77 },
	{ 6, 22, 30, 39, 47, 58, 86, 89 },
};
/* clang-format on */

enum { VERSION_AFTER_FIRST_LINE = 24 };

enum { FREE_THREADED_WORD = 2, INTERPRETERS_WORD = 5, DEBUG_OFFSET_WORDS = 96 };

/* It remembers whether any has been too large for a byte. */
static uint8_t narrow(uint64_t offset, bool *fits)
{
	*fits &= offset <= UINT8_MAX - sizeof(uint64_t);
	return (uint8_t)offset;
}

static bool read_debug_offsets(const struct loaded_binary *python, struct python_version *version,
			       struct python_layout *layout)
{
	const struct debug_offsets *at = &debug_offsets[version->minor - FIRST_WITH_OFFSETS];
	uint64_t words[DEBUG_OFFSET_WORDS];
	const uint64_t *interpreter = words + at->interpreter, *thread = words + at->thread;
	const uint64_t *frame = words + at->frame, *code = words + at->code;
	const uint64_t *bytes = words + at->bytes, *string = words + at->string;
	bool fits = true;

	if (!loaded_binary_read(python, "_PyRuntime", words, sizeof words) ||
	    memcmp(words, "xdebugpy", sizeof *words) != 0)
		return false;
	version->is_free_threaded = words[FREE_THREADED_WORD];

	bool has_own_bytecode = version->is_free_threaded && version->minor > FIRST_WITH_OFFSETS;

	*layout = (struct python_layout){
		.interpreters = words[INTERPRETERS_WORD],
		.next_interpreter = (uint16_t)interpreter[2],
		.first_thread = (uint16_t)interpreter[3],
		.next_thread = narrow(thread[2], &fits),
		.thread_frame = narrow(thread[4], &fits),
		.thread_id = narrow(words[at->thread_id], &fits),
		.linkage = PYTHON_ENTRY_FRAMES,
		.frame_previous = narrow(frame[1], &fits),
		.frame_code = narrow(frame[2], &fits),
		.frame_instruction = narrow(frame[3], &fits),
		.frame_owner = narrow(frame[5], &fits),
		.frame_tlbc_index = has_own_bytecode ? narrow(frame[7], &fits) : 0,
		.code_class = narrow(words[at->object + 1], &fits),
		.code_texts = { narrow(code[3], &fits), narrow(code[1], &fits),
				narrow(code[4], &fits) },
		.code_first_line = narrow(code[5], &fits),
		.code_instructions = narrow(code[9], &fits),
		.code_tlbc = has_own_bytecode ? narrow(code[10], &fits) : 0,
		.bytes_size = narrow(bytes[1], &fits),
		.bytes_data = narrow(bytes[2], &fits),
		.string_state = narrow(string[1], &fits),
		.string_length = narrow(string[2], &fits),
		.string_kind_shift = has_own_bytecode ? 8 : 2,
		.ascii_size = narrow(string[3], &fits),
		.compact_size = narrow(string[3] + 2 * sizeof(uint64_t), &fits),
	};
	return fits && interpreter[3] <= UINT16_MAX;
}

/* Before 3.11 there is no variable for it, but each version has exported new functions. */
static bool find_version(const struct loaded_binary *python, struct python_version *version)
{
	uint32_t packed;

	*version = (struct python_version){ 0 };
	if (loaded_binary_read(python, "Py_Version", &packed, sizeof packed)) {
		*version = (struct python_version){ .major = packed >> 24, packed >> 16 & 0xff };
		return (packed >> 4 & 0xf) >= RELEASE_CANDIDATE;
	}
	if (loaded_binary_find(python, "PyFrame_GetCode").address)
		*version = (struct python_version){
			.major = 3, loaded_binary_find(python, "Py_NewRef").address ? 10 : 9
		};
	return true;
}

/* A build that traces references, or a fork of CPython, has code objects of another size. */
static bool has_usual_code_objects(const struct loaded_binary *python,
				   const struct python_layout *layout)
{
	enum { BASIC_SIZE_WORD = 4 };
	uint64_t type[BASIC_SIZE_WORD + 1];

	return loaded_binary_read(python, "PyCode_Type", type, sizeof type) &&
	       type[BASIC_SIZE_WORD] == layout->code_instructions;
}

bool python_layout_of(const struct loaded_binary *python, struct python_version *version,
		      struct python_layout *layout)
{
	enum { OWNED_BY_C = 3 };

	if (!find_version(python, version) || version->major != 3 || version->minor < FIRST_MINOR ||
	    version->minor > LAST_MINOR)
		return false;
	if (version->minor < FIRST_WITH_OFFSETS)
		*layout = old_layouts[version->minor - FIRST_MINOR];
	if (!(version->minor < FIRST_WITH_OFFSETS ? has_usual_code_objects(python, layout)
						  : read_debug_offsets(python, version, layout)))
		return false;
	if (version->minor >= 12)
		layout->code_version = layout->code_first_line + VERSION_AFTER_FIRST_LINE;
	layout->least_entry_owner = OWNED_BY_C;
	layout->frame_size = (uint8_t)size_max(layout->frame_instruction + sizeof(uint64_t),
					       layout->frame_owner + 1U);
	layout->code_size = (uint8_t)(layout->code_texts[PYTHON_LINES] + sizeof(uint64_t));
	return true;
}
