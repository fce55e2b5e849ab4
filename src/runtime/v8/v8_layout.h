/* Where V8 keeps what plumb reads: by the v8dbg_* constants that Node exports, and by a table for
 * what those leave out. */
#pragma once

#include "base/runtime_hints.h"
#include "runtime/common/loaded_binary.h"

struct v8_layout {
	uint32_t major, minor;

	struct v8_hint hint;
	uint32_t name_in_shared;
	uint32_t bytecode_start, positions_in_bytecode;
	uint32_t deopt_data_in_code, positions_in_code, flags_in_code, size_in_code;
	uint32_t literals_index, shared_index, inlinings_index; /* in deoptimization data */
	uint32_t bytecode_count, first_scope_variable;
	bool has_bare_maglev; /* see v8_maglev.h */
	uint32_t baseline_kind, wasm_frame;
	uint32_t oddball_type, bytecode_type, code_type, stream_type, scope_type, script_type,
		shared_type;
};

/* Fails for a version or a build that it does not know. */
bool v8_layout_of(const struct loaded_binary *v8, struct v8_layout *layout);
