#include "machine/locations/weave.h"

#include <fnmatch.h>

enum machinery { NOT_ASKED, ORDINARY, UNNAMED, PASSES_CALLS, RUNS_BYTECODE };

static const char *const bytecode_runners[] = {
	"_TAIL_CALL_*", /* CPython's, where each instruction is a function */
	"Builtins_*Handler",
	"(V8 builtin)", /* in a stripped binary, nothing tells the handlers from the others */
};

/* clang-format off */
static const char *const call_passers[] = {
	/* CPython */
	"_PyEval_Eval*", "_PyEval_Vector*", "PyEval_EvalFrame*", "PyEval_EvalCode*",
	"PyObject_Call*", "_PyObject_Call*", "*PyObject_Vectorcall*", "_PyObject_FastCall*",
	"_PyObject_MakeTpCall*", "*PyVectorcall_Call*", "_PyFunction_Vectorcall*", "_Py_*Call*_StackRef*",
	"*PyCFunction_Call*", "function_code_fastcall*", "call_function*", "do_call_core*",
	"cfunction_call*", "cfunction_vectorcall*", "method_vectorcall*", "object_vacall*",
	"vectorcall_*", "slot_[tsmna][pqbm]_*", "type_call*", "gen_send*", "gen_iternext*",
	"PyGen_am_send*", "_PyGen_Send*", "PyIter_Send*", "py::*", "py_trampoline_evaluator*",
	/* HotSpot */
	"call_stub", "_ZN9JavaCalls*",
	/* V8 */
	"Builtins_JS*Entry*", "Builtins_JS*ConstructStub*", "Builtins_Interpreter*", "Builtins_Call*",
	"(V8 stub)", "Builtins_Construct*", "Builtins_*CEntry*", "Builtins_Baseline*",
	"_ZN2v88internal9Execution*", "_ZN2v88internal12_GLOBAL__N_1*Invoke*",
};
/* clang-format on */

/* fnmatch first converts both to wide characters. */
static bool may_match(const char *pattern, const char *symbol)
{
	return strncmp(pattern, symbol, strcspn(pattern, "*[")) == 0;
}

static bool matches_any(const char *symbol, const char *const *patterns, size_t count)
{
	for (size_t i = 0; i < count; i++)
		if (may_match(patterns[i], symbol) && fnmatch(patterns[i], symbol, 0) == 0)
			return true;
	return false;
}

static enum machinery machinery_of(struct locations *locations, uint32_t id)
{
	struct location *location = &locations->all.items[id];

	if (location->machinery != NOT_ASKED)
		return location->machinery;

	const char *symbol = locations_symbol(locations, location);

	location->machinery =
		!symbol								    ? UNNAMED
		: matches_any(symbol, bytecode_runners, COUNT_OF(bytecode_runners)) ? RUNS_BYTECODE
		: matches_any(symbol, call_passers, COUNT_OF(call_passers))	    ? PASSES_CALLS
										    : ORDINARY;
	return location->machinery;
}

struct weaving {
	struct locations *locations;
	uint32_t *ids;
	size_t count, limit;
	size_t first_native; /* since the latest frame of a language; 0 before the first */
	bool is_over_limit;
};

static void add(struct weaving *weaving, uint32_t id)
{
	if (weaving->count < weaving->limit)
		weaving->ids[weaving->count++] = id;
	else
		weaving->is_over_limit = true;
}

static void add_unless_hidden(struct weaving *weaving, uint32_t id, bool is_leaf)
{
	enum machinery machinery = weaving->locations->shows_interpreter
					   ? ORDINARY
					   : machinery_of(weaving->locations, id);

	if (machinery != RUNS_BYTECODE && (machinery != PASSES_CALLS || is_leaf))
		add(weaving, id);
}

/* In a stripped interpreter, nothing tells which frames only pass the call on. So between two
 * frames of its language, the outermost of each row of them stands for all. */
static void merge_unnamed(struct weaving *weaving, const struct binary *interpreter)
{
	struct locations *locations = weaving->locations;
	size_t kept = weaving->first_native;
	bool follows_unnamed = false;

	if (!kept || locations->shows_interpreter)
		return;
	for (size_t i = kept; i < weaving->count; i++) {
		uint32_t id = weaving->ids[i];
		bool is_unnamed = locations->all.items[id].binary == interpreter &&
				  machinery_of(locations, id) == UNNAMED;

		kept -= is_unnamed && follows_unnamed;
		weaving->ids[kept++] = id;
		follows_unnamed = is_unnamed;
	}
	weaving->count = kept;
}

/* For a host and the innermost of its frames. */
static void add_host(struct weaving *weaving, uint32_t host, uint32_t place, bool is_leaf)
{
	struct locations *locations = weaving->locations;
	const struct recording *recording = locations->machine->recording;
	uint32_t function = recording->places.items[place - 1].function;

	if (recording->functions.items[function - 1].is_stand_in) {
		add_unless_hidden(weaving,
				  machinery_of(locations, host) == UNNAMED
					  ? locations_of_place(locations, place)
					  : host,
				  is_leaf);
		return;
	}
	merge_unnamed(weaving, locations->all.items[host].binary);
	if (locations->shows_interpreter && (locations->all.items[host].kind == FRAME_NATIVE ||
					     machinery_of(locations, host) != UNNAMED))
		add(weaving, host);
	add(weaving, locations_of_place(locations, place));
	weaving->first_native = weaving->count;
}

size_t weave_user_part(struct locations *locations, const struct walked_stack *walked,
		       const struct process *process, uint32_t *ids, size_t limit,
		       enum stop_reason *stop)
{
	struct weaving weaving = { locations, ids, .limit = limit };
	const struct hosted_frame *frame = walked->hosted, *end = frame + walked->hosted_count;
	bool is_cut = false;

	for (size_t i = 0; i < walked->user_count && !is_cut && !weaving.is_over_limit; i++) {
		uint32_t native = locations_of_user_frame(locations, walked, process, i);

		if (frame == end || frame->host != i)
			add_unless_hidden(&weaving, native, i == 0);
		else if (frame->place == PLACE_CUT)
			add(&weaving, native);
		else
			add_host(&weaving, native, frame++->place, i == 0);
		for (; frame < end && frame->host == i && !is_cut; frame++) {
			is_cut = frame->place == PLACE_CUT;
			if (!is_cut)
				add(&weaving, locations_of_place(locations, frame->place));
			weaving.first_native = weaving.count;
		}
	}
	if (weaving.is_over_limit)
		*stop = STOP_DEPTH_LIMIT;
	else if (is_cut && !stop_reason_is_cut(*stop))
		*stop = STOP_LANGUAGE_FRAMES;
	return weaving.count;
}
