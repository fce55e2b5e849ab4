/* The findings about names: binaries, symbols and debug info that are missing or of another build.
 */
#include "analysis/doctor/diagnosis_conclusion.h"

#include "analysis/doctor/runtime_advice.h"
#include "binary/files/locate.h"
#include "binary/image/image.h"
#include "binary/symbols/kallsyms.h"

static const struct wording fault_wordings[BINARY_FAULT_COUNT] = {
	[BINARY_NOT_FOUND] = { "binary-missing", "have frames in binaries that were not found",
			       "Run `plumb archive` on the recorded machine and unpack the result "
			       "here, or give a copy of its files with --symfs." },
	[BINARY_OTHER_BUILD] = { "binary-mismatched",
				 "have frames in binaries that have changed since they were recorded",
				 "Give the builds that ran with --symfs, or record again." },
};

enum name_gap { GAP_VDSO, GAP_SYMBOLS, GAP_JIT, GAP_DWARF, GAP_OTHER_DWARF, GAP_DWARF_PART };

static const struct wording gap_wordings[] = {
	[GAP_VDSO] = { "vdso-missing", "are in the vDSO of another kernel, which was not found",
		       "Run `plumb archive` on the recorded machine, and unpack the result here." },
	[GAP_SYMBOLS] = { "symbols-missing",
			  "have no function name, as their binaries are stripped",
			  "Install the debug packages (-dbgsym or -debuginfo), set "
			  "DEBUGINFOD_URLS (with --debuginfod for your own programs), or give "
			  "unstripped copies with --symfs." },
	[GAP_JIT] = { "jit-names-missing", "are in generated code that no file names",
		      "Keep the file, or take it along with `plumb archive`." },
	[GAP_DWARF] = { "debug-info-missing",
			"lack lines and inlined functions, as their binaries have no debug info",
			"Build with -g, install the debug packages (-dbgsym or -debuginfo), or set "
			"DEBUGINFOD_URLS (with --debuginfod for your own programs)." },
	[GAP_OTHER_DWARF] = { "debug-info-mismatched",
			      "are in binaries whose debug files are from another build",
			      "Install the debug files of the very builds that ran." },
	[GAP_DWARF_PART] = { "debug-info-incomplete",
			     "are in binaries whose debug info is damaged or lacks a file",
			     "Put the files back where the build left them, or build again." },
};

static void conclude_missing_binaries(struct conclusion *conclusion)
{
	const struct diagnosis *diagnosis = conclusion->diagnosis;

	for (size_t id = 0; id < diagnosis->binaries.count; id++) {
		const struct binary *binary = conclusion->session->catalog->binaries.items[id];
		uint64_t samples = diagnosis->binaries.items[id].samples;

		if (!samples || binary->fault == BINARY_SOUND)
			continue;

		struct finding *finding =
			conclusion_charge(conclusion, &fault_wordings[binary->fault], 0);

		/* A sample counts once, however many such binaries it is in. */
		finding->samples = diagnosis->samples_by_fault[binary->fault];
		finding->is_told_as_gap = true;
		finding_add_part(finding,
				 binary->fault == BINARY_OTHER_BUILD ? binary->problem
								     : binary->long_name,
				 samples);
	}
}

struct own_samples {
	uint64_t named, unnamed;
};

static void charge_gap(struct conclusion *conclusion, enum name_gap gap, const char *text,
		       uint64_t samples, const struct binary *binary)
{
	if (!samples)
		return;

	struct finding *finding = conclusion_charge(conclusion, &gap_wordings[gap], samples);

	if (gap == GAP_JIT && !finding->parts.count)
		finding->remedy = arena_format(&conclusion->findings.text, "%s %s",
					       runtime_advice_for_generated_code(
						       conclusion->session->catalog,
						       ADVICE_ON_NAMES, &conclusion->findings.text),
					       finding->remedy);
	finding_add_part(finding, text, samples);
	finding->is_told_as_gap |= binary->problem != NULL;
}

static void conclude_names(struct conclusion *conclusion, struct binary *binary,
			   struct own_samples own)
{
	struct name_detail detail = conclusion->session->locations->detail;
	uint64_t all = own.named + own.unnamed;

	/* Runtimes leave some of their stubs out of their maps. */
	if (binary->kind == BINARY_GENERATED && !own.named)
		charge_gap(conclusion, GAP_JIT, binary->long_name, all, binary);
	if (binary->kind == BINARY_VDSO && !locate_part(binary, PART_CODE))
		charge_gap(conclusion, GAP_VDSO, binary->long_name, own.unnamed, binary);
	if (binary->kind != BINARY_FILE || !locate_part(binary, PART_CODE))
		return;
	if (binary->problem) {
		charge_gap(conclusion, GAP_DWARF_PART, binary->problem, all, binary);
	} else if (elf_file_has_section(locate_part(binary, PART_DWARF), ".debug_info") ||
		   image_go_table(binary)) {
		return;
	} else if (binary->rejected_debug_file) {
		charge_gap(conclusion, GAP_OTHER_DWARF, binary->rejected_debug_file, all, binary);
	} else {
		uint64_t stripped = locate_part(binary, PART_SYMBOLS) ? 0 : own.unnamed;

		charge_gap(conclusion, GAP_SYMBOLS, binary->long_name, stripped, binary);
		if (detail.inlines || detail.lines)
			charge_gap(conclusion, GAP_DWARF, binary->long_name, all - stripped,
				   binary);
	}
}

/* Callers do not count here, or the C library's start-up code would touch every sample. */
static void conclude_all_names(struct conclusion *conclusion)
{
	const struct diagnosis *diagnosis = conclusion->diagnosis;
	struct locations *locations = conclusion->session->locations;
	const struct catalog *catalog = conclusion->session->catalog;
	struct own_samples *own = allocate_zeroed(catalog->binaries.count, sizeof *own);

	for (uint32_t id = 0; id < diagnosis->samples_by_location.count; id++) {
		const struct binary *binary = locations->all.items[id].binary;
		uint64_t samples = diagnosis->samples_by_location.items[id];

		if (!samples || !binary)
			continue;
		if (locations_names(locations, id).frames->function)
			own[binary->id].named += samples;
		else
			own[binary->id].unnamed += samples;
	}
	for (size_t id = 0; id < catalog->binaries.count; id++) {
		struct binary *binary = catalog->binaries.items[id];

		if (own[id].named || own[id].unnamed)
			conclude_names(conclusion, binary, own[id]);
	}
	free(own);
}

static void conclude_kernel(struct conclusion *conclusion)
{
	static const struct wording hidden_when_recorded = {
		"kernel-addresses-hidden",
		"are in a kernel whose address was hidden from the recorder",
		"Their names are missing, or right only until the next boot. Record as root, or "
		"after: sudo sysctl kernel.kptr_restrict=0 kernel.perf_event_paranoid=1"
	};
	static const struct wording hidden_now = {
		"kernel-addresses-hidden",
		"have no names, as kallsyms lists every symbol at address 0",
		"Read the recording, or copy /proc/kallsyms, as root, or after: sudo sysctl "
		"kernel.kptr_restrict=0 kernel.perf_event_paranoid=1"
	};
	static const struct wording missing = {
		"kernel-symbols-missing", "are in a kernel whose symbols were not found",
		"Give the recorded machine's /proc/kallsyms with --kallsyms, or its vmlinux with "
		"--vmlinux, or run `plumb archive` there."
	};
	static const struct wording mismatched = {
		"kernel-mismatched", "are in a kernel of another build than the vmlinux given",
		"Give the vmlinux whose build id `plumb buildid-list` shows, or leave it out."
	};
	const struct binary *kernel = conclusion->session->machine->kernel_binary;
	uint64_t samples = conclusion->diagnosis->kernel_samples;
	const struct wording *wording = NULL;
	bool is_told = false;

	/* Its modules get their names from the same place. */
	array_for_each (binary, &conclusion->session->catalog->binaries)
		is_told |= binary_is_in_kernel(*binary) && (*binary)->problem;
	if (kernel &&
	    recorded_symbols_cover(&conclusion->session->machine->recorded_symbols, kernel))
		return;
	/* A copy of kallsyms that goes with the recording needs no moving. */
	if (!kernel || (!kernel->origin.start && !kernel->origin.file_offset &&
			!conclusion->session->catalog->settings.kallsyms))
		wording = &hidden_when_recorded;
	else if (kernel->fault == BINARY_OTHER_BUILD)
		wording = &mismatched;
	else if (is_told)
		wording = kallsyms_source_of(conclusion->session->catalog).is_hidden ? &hidden_now
										     : &missing;
	if (samples && wording)
		conclusion_charge(conclusion, wording, samples)->is_told_as_gap = is_told;
}

void conclusion_add_names(struct conclusion *conclusion)
{
	conclude_missing_binaries(conclusion);
	conclude_all_names(conclusion);
	conclude_kernel(conclusion);
}
