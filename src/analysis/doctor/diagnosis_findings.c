/* Turns the evidence of a diagnosis into findings. docs/doctor.md lists them. */
#include "analysis/doctor/diagnosis_conclusion.h"

#include "analysis/doctor/runtime_advice.h"
#include "binary/image/image.h"
#include "perfdata/metadata.h"
#include "perfdata/runtime_status.h"

#include <inttypes.h>

enum { WORTH_A_WARNING_PERCENT = 5 };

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
			      "Record with `plumb record -g` as root, or with a larger --call-graph "
			      "dwarf,SIZE. As root, the first few of an unusual stack are still cut." },
	[STOP_NO_UNWIND_INFO] = { "cut-no-unwind-info", "some code has no unwind table",
				  "Build it with -fasynchronous-unwind-tables or "
				  "-fno-omit-frame-pointer, and give assembly .cfi directives." },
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
	[STOP_LBR_ENDED] = { "cut-lbr-ended", "the CPU keeps only the latest calls",
			     "Record with `plumb record -g`, which has no such limit." },
	[STOP_CHAIN_LOST] = { "cut-chain-lost", "their deferred user chains are not in the file",
			      "Record with larger rings (-m), or with `plumb record -g`." },
	[STOP_RETURN_PROBE] = { "cut-return-probe", "a uretprobe had replaced a return address",
				"Record stacks and uretprobes in separate runs." },
	[STOP_SWITCHING] = { "cut-switching-stacks", "a throw or a switch of stacks was half done",
			     "Nothing will help: for those few instructions there is no true caller. "
			     "Nor is there for a Java virtual thread whose outer frames are in the heap." },
	[STOP_SKID] = { "cut-skid", "their functions had returned before the stack could be copied",
			"The addresses are exact. For whole stacks instead, record without :p or :P." },
	[STOP_MAPPINGS_UNKNOWN] = { "cut-mappings-unknown", "it is not known what code was mapped",
				    "Records were lost, or the tasks are outside the recorder's pid "
				    "namespace. Record as root, in the outermost one." },
	[STOP_REGISTERS_UNKNOWN] = { "cut-registers-unknown",
				     "only two registers of their blocked threads could be read",
				     "Record as root, as only BPF can read those threads' registers." },
	[STOP_LANGUAGE_FRAMES] = { "cut-frames-unread", "a language's frames could not be read",
				   "The program had only just started, had ended, or had moved or freed "
				   "its code by when plumb looked. Record for longer." },
	[STOP_WAIT_UNSEEN] = { "cut-wait-unseen", "their threads were not seen while they waited",
			       "Without privilege, plumb sees only threads that are blocked for a few "
			       "milliseconds. Record as root for all waits." },
	[STOP_STACK_SKIPPED] = { "cut-stack-skipped",
				 "hits came faster than their stacks could be taken",
				 "Other samples stand for them. For all stacks, use larger rings (-m) or a --filter." },
	[STOP_NOT_STOPPED] = { "cut-not-stopped",
			       "ptrace could not stop their threads, or would have disturbed them",
			       "They were newly forked, exiting, privileged or being debugged. Record as root, without --ptrace." },
	[STOP_TRACE_BEGAN] = { "cut-before-trace",
			       "their outer calls were made before the trace began",
			       "Start the program under the recorder, and without --snapshot." },
	[STOP_TRACE_GAP] = { "cut-trace-gap",
			     "their outer calls were made before a gap in the trace",
			     "`plumb script --itrace=e` lists the gaps." },
	[STOP_NO_MATCHING_CALL] = { "cut-no-matching-call",
				    "a return or a jump in the trace led to none of the open calls",
				    "A trace has no stack pointer, so it cannot follow fibers or every throw. Use `plumb record -g`." },
	[STOP_NOT_RECORDED] = { "cut-not-recorded", "they are of wakers that were not recorded",
				"Record with -a, or name those processes with -p too." },
};

static const struct wording unknown_cut_wording = {
	"cut-unknown-reason", "a newer plumb gave a reason that this one lacks",
	"Read the recording with that version."
};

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
		finding_add_part(conclusion_charge(conclusion, &address_wordings[verdict], count),
				 text, count);
	}
}

/* How many of the event's samples would have that period, if all had the same. */
static double weight_of(const struct event_evidence *event, double period)
{
	return event->period > 0 ? period / event->period * (double)event->samples : 0;
}

static const char *remedy_for(struct conclusion *conclusion, const struct cut_evidence *cut,
			      const char *usual)
{
	bool is_about_code = cut->reason == STOP_NO_UNWIND_INFO || cut->reason == STOP_BAD_FRAME;
	const char *advice = NULL;

	if (!cut->binary || binary_is_in_kernel(cut->binary))
		return usual;
	if (is_about_code && binary_is_a_runtimes(cut->binary))
		return runtime_advice_for_generated_code(
			conclusion->session->catalog, ADVICE_ON_STACKS, &conclusion->findings.text);
	if (is_about_code || (cut->reason == STOP_COPY_ENDED && image_go_table(cut->binary)))
		advice = runtime_advice_for_binary(cut->binary);
	return advice ? advice : usual;
}

static void conclude_cut(struct conclusion *conclusion, const struct cut_evidence *cut)
{
	struct wording wording =
		cut_wordings[cut->reason].id ? cut_wordings[cut->reason] : unknown_cut_wording;

	wording.fault = arena_format(&conclusion->findings.text, "have cut stacks, because %s",
				     wording.fault);
	wording.remedy = remedy_for(conclusion, cut, wording.remedy);

	struct finding *finding = conclusion_charge(conclusion, &wording, cut->samples);

	if (!strstr(finding->remedy, wording.remedy))
		finding->remedy = arena_format(&conclusion->findings.text, "%s %s", finding->remedy,
					       wording.remedy);
	finding->weight = 0;
	array_for_each (event, &conclusion->diagnosis->events)
		finding->weight += weight_of(event, event->period_by_stop[cut->reason]);
	finding_add_part(finding, cut->binary ? cut->binary->long_name : "[unknown]", cut->samples);
	if (cut->reason == STOP_BINARY_MISSING && cut->binary && cut->binary->problem)
		finding->is_told_as_gap = true;
}

static void conclude_thinning(struct conclusion *conclusion, const struct event_evidence *event)
{
	static const struct wording wording = {
		"samples-thinned",
		"stand for several ticks or hits each, as their stacks were costly to take",
		"Their periods are longer to match, so shares are right, but coarser. Tools that count "
		"samples will show too little. With a lower frequency (-F), fewer ticks are skipped, and with larger rings (-m), fewer hits."
	};

	if (!event->thinned_samples)
		return;

	struct finding *finding = conclusion_charge(conclusion, &wording, event->thinned_samples);

	finding->weight += weight_of(event, event->thinned_period);
	finding->is_harmless = true;
}

static void conclude_runtimes(struct conclusion *conclusion)
{
	const struct diagnosis *diagnosis = conclusion->diagnosis;
	const struct session *session = conclusion->session;
	uint64_t *samples = allocate_zeroed(session->catalog->binaries.count + 1, sizeof *samples);

	array_for_each (runtime, &session->recording->runtimes) {
		if (runtime->status == RUNTIME_READ)
			continue;

		struct runtime_trouble trouble =
			runtime_trouble_of(runtime, &conclusion->findings.text);

		findings_add(&conclusion->findings,
			     (struct finding){ trouble.id, .fault = trouble.fault,
					       .remedy = trouble.remedy });
	}
	for (size_t id = 0; id < diagnosis->samples_by_location.count; id++)
		if (session->locations->all.items[id].binary)
			samples[session->locations->all.items[id].binary->id] +=
				diagnosis->samples_by_location.items[id];
	runtime_advice_add_unread(session->catalog, samples, &conclusion->findings);
	free(samples);
}

static struct finding *charge_missing(struct conclusion *conclusion, const struct wording *wording,
				      uint64_t missing, uint64_t taken)
{
	struct finding *finding = conclusion_charge(conclusion, wording, missing);

	finding->out_of = missing > UINT64_MAX - taken ? UINT64_MAX : taken + missing;
	return finding;
}

static void conclude_losses(struct conclusion *conclusion)
{
	static const struct wording lost_wording = {
		"samples-lost", "were lost while recording",
		"Record with a lower frequency (-F) or, if the rings were full, larger ones (-m). The "
		"kernel also drops samples while other BPF programs or their maps are in use, which "
		"`--call-graph dwarf,65528` avoids."
	};
	static const struct wording late_wording = {
		"timer-late", "were never taken, as the clock's timer was held up",
		"Either the kernel ran with interrupts off, or a virtual machine's host took the CPU "
		"away, which top shows as steal time. A hardware event such as cycles sees into the "
		"first, and leaves out the second."
	};
	static const struct wording sideband_wording = {
		"mappings-lost",
		"records of mappings and tasks were lost, so some samples have no names",
		"The recorder was held up while the program mapped code or started tasks. Record as "
		"root, which gives it priority."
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
	uint64_t lost = reader_lost_samples(conclusion->session->reader);
	uint64_t late = conclusion->session->recording->late_ticks;

	if (reader_lost_sideband(conclusion->session->reader))
		conclusion_charge(conclusion, &sideband_wording, 0)->out_of = 0;
	if (lost)
		charge_missing(conclusion, &lost_wording, lost, taken)->is_told_as_gap = true;
	if (late_ticks_are_many(late, taken))
		charge_missing(conclusion, &late_wording, late, taken);
	if (throttles && taken)
		conclusion_charge(conclusion, &throttled_wording,
				  throttles < taken ? throttles : taken)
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
		"Record for longer. A hardware counter may not count on this machine: use -e cpu-clock. An event of the kernel's, such as context-switches, never fires with :u: run as root. A file from `perf stat record` has only counts."
	};

	if (reader_layout(conclusion->session->reader)->state != FILE_WHOLE)
		conclusion_charge(conclusion, &incomplete, 0)->out_of = 0;
	if (!conclusion->diagnosis->samples)
		conclusion_charge(conclusion, &empty, 0);
}

struct findings diagnosis_conclude(const struct diagnosis *diagnosis)
{
	struct conclusion conclusion = { .diagnosis = diagnosis, .session = diagnosis->session };

	for (size_t i = 0; i < diagnosis->events.count; i++)
		conclude_addresses(&conclusion, conclusion.session->recording->events.items[i],
				   &diagnosis->events.items[i]);
	array_for_each (cut, &diagnosis->cuts)
		conclude_cut(&conclusion, cut);
	array_for_each (event, &diagnosis->events)
		conclude_thinning(&conclusion, event);
	conclusion_add_names(&conclusion);
	conclude_runtimes(&conclusion);
	conclude_losses(&conclusion);
	conclude_file(&conclusion);
	findings_sort(&conclusion.findings);
	return conclusion.findings;
}

static bool is_worth_a_warning(const struct diagnosis *diagnosis, const struct finding *finding)
{
	bool was_asked_for = diagnosis->session->max_stack != SIZE_MAX &&
			     finding->id == cut_wordings[STOP_DEPTH_LIMIT].id;

	return !finding->is_told_as_gap && !finding->is_harmless && !was_asked_for &&
	       finding->out_of && finding_share(finding) > WORTH_A_WARNING_PERCENT;
}

static bool is_a_lie(const struct finding *finding)
{
	return finding->id == address_wordings[ADDRESS_ZERO].id ||
	       finding->id == address_wordings[ADDRESS_NOT_CODE].id;
}

void diagnosis_tell_worst(const struct diagnosis *diagnosis, const char *file)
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
		notify(diagnosis->session->notices, "%s; see `plumb doctor -i %s`",
		       finding_headline(worst, &findings.text), file);
	findings_free(&findings);
}
