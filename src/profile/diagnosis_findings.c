/* Turns the evidence of a diagnosis into findings. docs/doctor.md lists them. */
#include "profile/diagnosis.h"

#include "base/text.h"
#include "binary/kallsyms.h"
#include "binary/locate.h"

#include <inttypes.h>

enum { WORTH_A_WARNING_PERCENT = 5 };

struct wording {
	const char *id, *fault, *remedy;
};

static const struct wording address_wordings[ADDRESS_VERDICT_COUNT] = {
	[ADDRESS_ZERO] = { "no-registers", "have address 0: the kernel recorded no registers",
			   "No build flag will help: it takes a kernel that fills in the registers "
			   "for these events. The counts, times and fields are still good." },
	[ADDRESS_NOT_CODE] = { "address-not-code",
			       "are in kernel mode at addresses that are not code",
			       "The kernel probably reads the address from a PMU register that "
			       "this CPU lacks, as on PowerPC 83xx. Symbols will not help: use a "
			       "kernel that takes it from the interrupted registers. Until then, "
			       "trust only the counts." },
	[ADDRESS_UNMAPPED] = { "address-unmapped",
			       "are at addresses for which the recording has no mapping",
			       "Records of mappings were lost or never written. Record with larger "
			       "rings (-m), and start the program under the recorder." },
};

static const struct wording cut_wordings[STOP_REASON_COUNT] = {
	[STOP_COPY_ENDED] = { "cut-copy-ended", "the stack goes on past its copy",
			      "Record with `plumb record -g` as root, which copies whole stacks, or "
			      "with a larger -m or --call-graph dwarf,SIZE." },
	[STOP_NO_UNWIND_INFO] = { "cut-no-unwind-info", "some code has no unwind table",
				  "Build it with -fasynchronous-unwind-tables or "
				  "-fno-omit-frame-pointer, and Java with -XX:+PreserveFramePointer." },
	[STOP_BINARY_MISSING] = { "cut-binary-missing",
				  "a binary was missing when they were unwound",
				  "If the recording holds stack copies, give the binary with --symfs "
				  "or `plumb archive`. Otherwise record again while it is readable." },
	[STOP_BAD_FRAME] = { "cut-bad-frame", "an unwind table led to something that is not code",
			     "Check the unwind directives of any assembly there, and whether the "
			     "program overwrites its stack." },
	[STOP_DEPTH_LIMIT] = { "cut-depth-limit", "they are deeper than the limit",
			       "Record with `plumb record -g`, and without --max-stack." },
	[STOP_NO_FRAME_POINTER] = { "cut-no-frame-pointer", "some code keeps no frame pointer",
				    "Record with `plumb record -g`, which needs none, or build with "
				    "-fno-omit-frame-pointer." },
	[STOP_COPY_LOST] = { "cut-copy-lost", "the ring had no room for their copies",
			     "Record with larger rings (-m) or a lower frequency (-F)." },
	[STOP_UNKNOWN_ARCHITECTURE] = { "cut-unknown-architecture",
					"plumb cannot unwind this architecture",
					"Build with -fno-omit-frame-pointer, and record with "
					"--call-graph fp." },
};

static const struct wording unknown_cut_wording = {
	"cut-unknown-reason", "a newer plumb gave a reason that this one lacks",
	"Read the recording with that version."
};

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
			  "DEBUGINFOD_URLS, or give unstripped copies with --symfs." },
	[GAP_JIT] = { "jit-names-missing", "are in generated code that no file names",
		      "Have the runtime write its map: `node --perf-basic-prof`, or `jcmd PID "
		      "Compiler.perfmap`. Keep the file, or take it along with `plumb archive`." },
	[GAP_DWARF] = { "debug-info-missing",
			"lack lines and inlined functions, as their binaries have no debug info",
			"Build with -g, install the debug packages (-dbgsym or -debuginfo), or set "
			"DEBUGINFOD_URLS." },
	[GAP_OTHER_DWARF] = { "debug-info-mismatched",
			      "are in binaries whose debug files are from another build",
			      "Install the debug files of the very builds that ran." },
	[GAP_DWARF_PART] = { "debug-info-incomplete",
			     "are in binaries whose debug info is damaged or lacks a file",
			     "Put the files back where the build left them, or build again." },
};

struct conclusion {
	const struct diagnosis *diagnosis;
	struct session *session;
	struct findings findings;
};

/* The finding with that wording, which is added if it is new, with `samples` more. */
static struct finding *charge(struct conclusion *conclusion, const struct wording *wording,
			      uint64_t samples)
{
	array_for_each (finding, &conclusion->findings.all) {
		if (finding->id == wording->id) {
			finding->samples += samples;
			return finding;
		}
	}
	return findings_add(&conclusion->findings,
			    (struct finding){ wording->id, samples, conclusion->diagnosis->samples,
					      wording->fault, wording->remedy, .parts = { 0 } });
}

static void add_part(struct finding *finding, const char *text, uint64_t samples)
{
	array_push(&finding->parts, (struct finding_part){ text, samples });
}

static void conclude_addresses(struct conclusion *conclusion, const struct event *event,
			       const struct event_evidence *evidence)
{
	for (enum address_verdict verdict = ADDRESS_ZERO; verdict < ADDRESS_VERDICT_COUNT;
	     verdict++) {
		uint64_t count = evidence->by_verdict[verdict];
		const char *text = event->name;

		if (!address_verdict_is_systematic(verdict, event, count, evidence->samples))
			continue;
		if (verdict == ADDRESS_NOT_CODE)
			text = arena_format(&conclusion->findings.text,
					    "%s, at %#" PRIx64 " to %#" PRIx64, text,
					    evidence->not_code.first, evidence->not_code.last);
		add_part(charge(conclusion, &address_wordings[verdict], count), text, count);
	}
}

static void conclude_cut(struct conclusion *conclusion, const struct cut_evidence *cut)
{
	struct wording wording =
		cut_wordings[cut->reason].id ? cut_wordings[cut->reason] : unknown_cut_wording;

	wording.fault = arena_format(&conclusion->findings.text, "have cut stacks, because %s",
				     wording.fault);

	struct finding *finding = charge(conclusion, &wording, cut->samples);

	add_part(finding, cut->binary ? cut->binary->long_name : "[unknown]", cut->samples);
	if (cut->reason == STOP_BINARY_MISSING && cut->binary && cut->binary->problem)
		finding->is_told_as_gap = true;
}

static void conclude_missing_binaries(struct conclusion *conclusion)
{
	const struct diagnosis *diagnosis = conclusion->diagnosis;

	for (size_t id = 0; id < diagnosis->binaries.count; id++) {
		const struct binary *binary = conclusion->session->catalog->binaries.items[id];
		uint64_t samples = diagnosis->binaries.items[id].samples;

		if (!samples || binary->fault == BINARY_SOUND)
			continue;

		struct finding *finding = charge(conclusion, &fault_wordings[binary->fault], 0);

		/* A sample counts once, however many such binaries it is in. */
		finding->samples = diagnosis->samples_by_fault[binary->fault];
		finding->is_told_as_gap = true;
		add_part(finding,
			 binary->fault == BINARY_OTHER_BUILD ? binary->problem : binary->long_name,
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

	struct finding *finding = charge(conclusion, &gap_wordings[gap], samples);

	add_part(finding, text, samples);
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
		charge_gap(conclusion, GAP_VDSO, binary->long_name, all, binary);
	if (binary->kind != BINARY_FILE || !locate_part(binary, PART_CODE))
		return;
	if (binary->problem) {
		charge_gap(conclusion, GAP_DWARF_PART, binary->problem, all, binary);
	} else if (elf_file_has_section(locate_part(binary, PART_DWARF), ".debug_info")) {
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
	if (!kernel || (!kernel->origin.start && !kernel->origin.file_offset))
		wording = &hidden_when_recorded;
	else if (kernel->fault == BINARY_OTHER_BUILD)
		wording = &mismatched;
	else if (is_told)
		wording = kallsyms_source_of(conclusion->session->catalog).is_hidden ? &hidden_now
										     : &missing;
	if (samples && wording)
		charge(conclusion, wording, samples)->is_told_as_gap = is_told;
}

static void conclude_losses(struct conclusion *conclusion)
{
	static const struct wording lost_wording = {
		"samples-lost", "were lost while recording",
		"Record with larger rings (-m) or a lower frequency (-F)."
	};
	static const struct wording throttled_wording = {
		"samples-throttled",
		"were followed by a pause, in which the kernel throttled sampling",
		"Busy stretches have too few samples. Record with a lower frequency (-F) or a longer "
		"period (-c), or raise kernel.perf_event_max_sample_rate."
	};
	const struct reader_totals *totals = reader_totals(conclusion->session->reader);
	uint64_t taken = totals->records_by_type[PERF_RECORD_SAMPLE];
	uint64_t throttles = totals->records_by_type[PERF_RECORD_THROTTLE];
	/* In plumb's own files, LOST records count mappings and tasks. */
	uint64_t lost = conclusion->session->recording->made_by_plumb ? totals->lost_samples
								      : reader_lost_samples(totals);

	if (lost) {
		struct finding *finding = charge(conclusion, &lost_wording, lost);

		finding->out_of = lost > UINT64_MAX - taken ? UINT64_MAX : taken + lost;
		finding->is_told_as_gap = true;
	}
	if (throttles && taken)
		charge(conclusion, &throttled_wording, throttles < taken ? throttles : taken)
			->out_of = taken;
}

static void conclude_file(struct conclusion *conclusion)
{
	static const struct wording incomplete = {
		"file-incomplete", "the file is cut short, or was never finished",
		"Copy it again, or record again and let the recorder end."
	};
	static const struct wording empty = {
		"no-samples", "the recording has no samples",
		"Record for longer. If the event is a hardware counter, it may not count on this "
		"machine: use -e cpu-clock."
	};

	if (reader_layout(conclusion->session->reader)->state != FILE_WHOLE)
		charge(conclusion, &incomplete, 0)->out_of = 0;
	if (!conclusion->diagnosis->samples)
		charge(conclusion, &empty, 0);
}

struct findings diagnosis_conclude(const struct diagnosis *diagnosis)
{
	struct conclusion conclusion = { .diagnosis = diagnosis, .session = diagnosis->session };

	for (size_t i = 0; i < diagnosis->events.count; i++)
		conclude_addresses(&conclusion, conclusion.session->recording->events.items[i],
				   &diagnosis->events.items[i]);
	array_for_each (cut, &diagnosis->cuts)
		conclude_cut(&conclusion, cut);
	conclude_missing_binaries(&conclusion);
	conclude_all_names(&conclusion);
	conclude_kernel(&conclusion);
	conclude_losses(&conclusion);
	conclude_file(&conclusion);
	findings_sort(&conclusion.findings);
	return conclusion.findings;
}

static bool is_worth_a_warning(const struct diagnosis *diagnosis, const struct finding *finding)
{
	bool was_asked_for = diagnosis->session->max_stack != SIZE_MAX &&
			     finding->id == cut_wordings[STOP_DEPTH_LIMIT].id;

	return !finding->is_told_as_gap && !was_asked_for &&
	       (double)finding->samples * 100 > (double)finding->out_of * WORTH_A_WARNING_PERCENT;
}

static bool is_a_lie(const struct finding *finding)
{
	return finding->id == address_wordings[ADDRESS_ZERO].id ||
	       finding->id == address_wordings[ADDRESS_NOT_CODE].id;
}

void diagnosis_tell_worst(const struct diagnosis *diagnosis)
{
	if (!diagnosis->session->notices)
		return;

	struct findings findings = diagnosis_conclude(diagnosis);
	const struct finding *worst = NULL;

	/* What is false is worse than what is missing, whatever their shares. */
	array_for_each (finding, &findings.all)
		if (is_worth_a_warning(diagnosis, finding) &&
		    (!worst || (is_a_lie(finding) && !is_a_lie(worst))))
			worst = finding;
	if (worst)
		notify(diagnosis->session->notices, "%s; see `plumb doctor -i FILE`",
		       finding_headline(worst, &findings.text));
	findings_free(&findings);
}
