#include "commands/script/script_options.h"

#include "commands/common/reading.h"

static bool set_fields(void *member, const char *value, struct error *error)
{
	return field_choice_parse(member, value, error);
}

static bool add_functions(void *member, const char *value, struct error *error)
{
	char *copy = copy_string(value), *rest = copy;

	(void)error;
	for (const char *name; (name = text_next_item(&rest, ","));)
		intern_text(member, name);
	free(copy);
	return true;
}

static bool set_trace(struct script_settings *settings, const char *letters, const char *fields,
		      struct error *error)
{
	settings->trace_letters = letters;
	settings->layout.nanoseconds = true;
	return field_choice_parse(&settings->layout.fields, fields, error);
}

static bool set_call_trace(void *member, const char *value, struct error *error)
{
	((struct script_settings *)member)->layout.binary_width = value ? 50 : 0;
	return !value || set_trace(member, "cewp", "-ip,-addr,-event,-period,+callindent", error);
}

static bool set_call_return_trace(void *member, const char *value, struct error *error)
{
	return !value ||
	       set_trace(member, "crewp", "-ip,-addr,-event,-period,+callindent,+flags", error);
}

static bool set_instruction_trace(void *member, const char *value, struct error *error)
{
	if (value && !text_equals(value, "raw") && !text_equals(value, "disasm"))
		return fail(error, "'%s' is not raw or disasm", value);
	return set_trace(member, "i0ns",
			 value && *value == 'd' ? "+disasm,-event,-period" : "+insn,-event,-period",
			 error);
}

#define SHOW(name, member, what)                                                                   \
	{                                                                                          \
		0, "show-" name "-events", VALUE_NONE, NULL, option_set_flag,                      \
			AT(layout.records.member), "also print the records of " what               \
	}

#define AT(member) offsetof(struct script_settings, member)

const struct option_spec script_options[] = {
	{ 'F', "fields", VALUE_REQUIRED, "LIST", set_fields, AT(layout.fields),
	  "print these fields; +FIELD and -FIELD change the default;\n"
	  "hw:, sw:, trace: or synth: in front limits it to those events" },
	{ 'G', "hide-call-graph", VALUE_NONE, NULL, option_set_flag, AT(layout.hide_stacks),
	  "print one line for each sample" },
	{ 0, "ns", VALUE_NONE, NULL, option_set_flag, AT(layout.nanoseconds),
	  "print times to the nanosecond" },
	{ 0, "full-source-path", VALUE_NONE, NULL, option_set_flag, AT(layout.full_source_path),
	  "print whole paths in srcline" },
	{ 's', "script", VALUE_REQUIRED, "FILE", option_set_text, AT(plugin),
	  "give the samples to a script in Python or a plugin, with any ARGUMENTS, and print none" },
	{ 0, "dlfilter", VALUE_REQUIRED, "FILTER.so", option_set_text, AT(filter),
	  "let a filter built for perf choose the samples" },
	{ 0, "dlarg", VALUE_REQUIRED, "TEXT", option_add_text, AT(filter_arguments),
	  "an argument for that filter; may be repeated" },
	{ 'g', "gen-script", VALUE_REQUIRED, "python", option_set_text, AT(language),
	  "write perf-script.py, with a handler for each of the recording's events" },
	{ 'l', "list", VALUE_NONE, NULL, option_set_flag, AT(lists),
	  "list the scripts that have names" },
	{ 'a', "all-cpus", VALUE_NONE, NULL, option_set_flag, AT(all_cpus),
	  "record the whole system for one of those" },
	{ 0, "reltime", VALUE_NONE, NULL, option_set_flag, AT(layout.since_first),
	  "count times from the first" },
	{ 0, "deltatime", VALUE_NONE, NULL, option_set_flag, AT(layout.since_previous),
	  "count each from the one before" },
	{ 'L', "Latency", VALUE_NONE, NULL, option_set_flag, AT(layout.is_compact),
	  "give names and CPUs narrow columns" },
	{ 0, "show-kernel-path", VALUE_NONE, NULL, option_set_flag, AT(layout.shows_kernel_path),
	  "name the kernel by its file, if it has one" },
	{ 0, "stop-bt", VALUE_REQUIRED, "LIST", add_functions, AT(layout.last_functions),
	  "end a stack at any of these functions" },
	{ 0, "max-blocks", VALUE_REQUIRED, "N", option_set_count, AT(layout.most_blocks),
	  "with brstackinsn, only the code between the last N branches" },
	{ 0, "addr-range", VALUE_REQUIRED, "N", option_set_count, AT(address_range),
	  "an address such as 0x4007a0 in -S stands for this many bytes" },
	{ 0, "per-event-dump", VALUE_NONE, NULL, option_set_flag, AT(splits),
	  "print each event to RECORDING.EVENT.dump" },
	SHOW("task", tasks, "names, forks and exits"),
	SHOW("mmap", mappings, "mappings"),
	SHOW("switch", switches, "switches between threads"),
	SHOW("namespace", namespaces, "namespaces"),
	SHOW("cgroup", cgroups, "cgroups"),
	SHOW("lost", losses, "losses"),
	SHOW("round", rounds, "the recorder's rounds"),
	SHOW("bpf", bpf, "BPF programs"),
	SHOW("text-poke", text_pokes, "changes to the kernel's code"),
	{ 'D', "dump-raw-trace", VALUE_NONE, NULL, option_set_flag, AT(dumps),
	  "print each record with its bytes" },
	{ 0, "dump-unsorted-raw-trace", VALUE_NONE, NULL, option_set_flag, AT(dumps_unsorted),
	  "the same, in the order of the file" },
	{ 0, "merge-callchains", VALUE_NONE, NULL, option_is_always_so, 0,
	  "join a deferred user stack to its sample (always on)" },
	LACKING('d', "debug-mode", "plumb doctor -i FILE checks a recording."),
	LACKING(0, "list-dlfilters",
		"It comes with none. --dlfilter takes the path of one that was built for perf."),
	{ 0, "call-trace", VALUE_NONE, NULL, set_call_trace, 0,
	  "print the calls in a hardware trace, indented by their depth" },
	{ 0, "call-ret-trace", VALUE_NONE, NULL, set_call_return_trace, 0,
	  "the same with the returns" },
	{ 0, "insn-trace", VALUE_IF_ATTACHED, "FORM", set_instruction_trace, 0,
	  "print each instruction in it: raw (default), or disasm" },
	{ 0, "graph-function", VALUE_REQUIRED, "LIST", add_functions, AT(layout.graph_functions),
	  "print only the calls of these functions, and what runs in them" },
	LACKING(0, "xed", "The fields disasm and brstackdisasm give instructions as text."),
	LACKING(0, "guest-code", NO_GUESTS),
	LACKING(0, "guestkallsyms", NO_GUESTS),
	LACKING(0, "guestmodules", NO_GUESTS),
	LACKING(0, "guestmount", NO_GUESTS),
	LACKING(0, "guestvmlinux", NO_GUESTS),
	{ 0 },
};
