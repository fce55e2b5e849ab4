#include "runtime/v8/v8_layout.h"

/* Of Node 20, 22 and 24. */
/* clang-format off */
static const struct v8_layout versions[] = {
	{ 11, 3, .name_in_shared = 16, .hint = { .script_in_shared = 32, .number_in_shared = 52 },
	  .positions_in_bytecode = 32, .bytecode_count = 198, .deopt_data_in_code = 16,
	  .positions_in_code = 24, .flags_in_code = 48, .size_in_code = 56, .shared_index = 6 },
	{ 12, 4, .name_in_shared = 16, .hint = { .script_in_shared = 32, .number_in_shared = 52 },
	  .positions_in_bytecode = 24, .bytecode_count = 203, .deopt_data_in_code = 8,
	  .positions_in_code = 16, .flags_in_code = 48, .size_in_code = 52, .shared_index = 6 },
	{ 13, 6, .name_in_shared = 24, .hint = { .script_in_shared = 40, .number_in_shared = 60 },
	  .positions_in_bytecode = 24, .bytecode_count = 208, .deopt_data_in_code = 8,
	  .positions_in_code = 16, .flags_in_code = 52, .size_in_code = 56, .shared_index = 7,
	  .has_bare_maglev = true },
};
/* clang-format on */

#define AT(member) offsetof(struct v8_layout, member)

static const struct {
	const char *name;
	size_t member;
} constants[] = {
	{ "v8dbg_class_JSFunction__shared__SharedFunctionInfo", AT(hint.shared_in_function) },
	{ "v8dbg_scopeinfo_idx_first_vars", AT(first_scope_variable) },
	{ "v8dbg_class_BytecodeArray__data__uintptr_t", AT(bytecode_start) },
	{ "v8dbg_DeoptimizationDataLiteralArrayIndex", AT(literals_index) },
	{ "v8dbg_DeoptimizationDataInliningPositionsIndex", AT(inlinings_index) },
	{ "v8dbg_CodeKindBaseline", AT(baseline_kind) },
	{ "v8dbg_frametype_WasmFrame", AT(wasm_frame) },
	{ "v8dbg_type_BytecodeArray__BYTECODE_ARRAY_TYPE", AT(bytecode_type) },
	{ "v8dbg_type_Code__CODE_TYPE", AT(code_type) },
	{ "v8dbg_type_InstructionStream__INSTRUCTION_STREAM_TYPE", AT(stream_type) },
	{ "v8dbg_type_Oddball__ODDBALL_TYPE", AT(oddball_type) },
	{ "v8dbg_type_ScopeInfo__SCOPE_INFO_TYPE", AT(scope_type) },
	{ "v8dbg_type_Script__SCRIPT_TYPE", AT(script_type) },
	{ "v8dbg_type_SharedFunctionInfo__SHARED_FUNCTION_INFO_TYPE", AT(shared_type) },
};

static uint32_t constant(const struct loaded_binary *v8, const char *name)
{
	uint32_t value;

	return loaded_binary_read(v8, name, &value, sizeof value) ? value : 0;
}

/* A build that compresses pointers, as Electron's does, has other layouts. */
bool v8_layout_of(const struct loaded_binary *v8, struct v8_layout *layout)
{
	*layout = (struct v8_layout){ constant(v8, "_ZN2v88internal7Version6major_E"),
				      .minor = constant(v8, "_ZN2v88internal7Version6minor_E") };
	for (size_t i = 0; i < COUNT_OF(versions); i++)
		if (versions[i].major == layout->major && versions[i].minor == layout->minor)
			*layout = versions[i];

	bool is_known =
		layout->shared_index && constant(v8, "v8dbg_TaggedSize") == sizeof(uint64_t);

	for (size_t i = 0; is_known && i < COUNT_OF(constants); i++)
		is_known =
			loaded_binary_read(v8, constants[i].name,
					   (char *)layout + constants[i].member, sizeof(uint32_t));
	return is_known;
}
