#include "analysis/doctor/diagnosis_address.h"

#include "base/text.h"

#define MIB (UINT64_C(1) << 20)
#define TOP_BYTE (UINT64_C(0xff) << 56)
#define UPPER_HALF (UINT64_C(1) << 63)
/* A 32-bit kernel takes at most three quarters of the addresses. */
#define LOWEST_32_BIT_KERNEL (1024 * MIB)
/* From here up, old 32-bit kernels give processes code that they report no mapping for. */
#define GATE_PAGES_32_BIT UINT64_C(0xffff0000)

enum { FEWEST_THAT_ARE_NO_ACCIDENT = 3 };

static bool arch_is(const struct recording *recording, const char *prefix)
{
	return recording->arch && text_starts_with(recording->arch, prefix);
}

/* The kernel's mapping cannot be the measure: BPF programs, trampolines and modules loaded later
 * lie outside it, and old versions of perf start it at 0. Its reference symbol is reliable.
 *
 *      64-bit   | user | no addresses | modules, BPF and kernel in any order  |
 *      32-bit   | user | modules on ARM and PowerPC | kernel, other modules   |
 */
static void place_around_text(struct address_checker *checker, const struct recording *recording,
			      uint64_t text)
{
	if (text > UINT32_MAX) {
		checker->lowest = text & TOP_BYTE;
		return;
	}

	uint64_t split = text - text % (256 * MIB);

	checker->highest = UINT32_MAX;
	checker->lowest = split;
	if (split && arch_is(recording, "ppc")) {
		checker->lowest -= 256 * MIB;
	} else if (split && (!recording->arch || arch_is(recording, "arm"))) {
		checker->lowest -= 16 * MIB;
		checker->gap_size = 2 * MIB; /* windows onto high memory */
		checker->gap_start = split - checker->gap_size;
	}
}

/* Without the kernel's address, all that is known is that it lies above the processes. */
static void place_above_processes(struct address_checker *checker)
{
	if (checker->end_of_user_files > UINT32_MAX)
		checker->lowest = UPPER_HALF;
	else if (checker->end_of_user_files > LOWEST_32_BIT_KERNEL)
		checker->lowest = checker->end_of_user_files;
	else
		checker->lowest = LOWEST_32_BIT_KERNEL;
}

static void learn_layout(struct address_checker *checker, const struct session *session)
{
	const struct recording *recording = session->recording;
	const struct binary *kernel = session->machine->kernel_binary;
	uint64_t text = !kernel			     ? 0
			: kernel->origin.file_offset ? kernel->origin.file_offset
						     : kernel->origin.start;

	while (checker->binaries_seen < session->catalog->binaries.count) {
		const struct binary *binary =
			session->catalog->binaries.items[checker->binaries_seen++];
		uint64_t end = binary->origin.start + binary->origin.size;

		if (binary->kind == BINARY_FILE && *binary->origin.path == '/' &&
		    end > checker->end_of_user_files)
			checker->end_of_user_files = end;
	}
	checker->highest = UINT64_MAX;
	checker->gap_size = 0;
	checker->has_own_address_space = arch_is(recording, "s390") ||
					 arch_is(recording, "sparc64") ||
					 arch_is(recording, "parisc");
	if (text)
		place_around_text(checker, recording, text);
	else
		place_above_processes(checker);
}

static bool is_near(uint64_t address, uint64_t start, uint64_t end)
{
	return address < start ? start - address < 256 * MIB
			       : address < end || address - end < 256 * MIB;
}

/* Where kernel and processes use the same addresses, only the mappings can tell. Generated code
 * lies among the modules, so without any there is no telling. */
static bool is_near_kernel_mapping(const struct machine *machine, uint64_t address)
{
	const struct binary *kernel = machine->kernel_binary;
	const struct mappings *modules = &machine->modules;

	return !kernel || !modules->root ||
	       is_near(address, kernel->origin.start, kernel->origin.start + kernel->origin.size) ||
	       is_near(address, mappings_start(modules), mappings_end(modules));
}

static bool can_be_kernel_code(const struct address_checker *checker, const struct machine *machine,
			       uint64_t address)
{
	if (checker->has_own_address_space)
		return is_near_kernel_mapping(machine, address);
	return (checker->lowest <= address && address <= checker->highest &&
		address - checker->gap_start >= checker->gap_size) ||
	       mappings_find(&machine->modules, address);
}

/* A counter can note the address some instructions before its interrupt notes the mode. */
static bool can_skid(const struct event *event)
{
	return event->attr.type != PERF_TYPE_SOFTWARE && event->attr.type != PERF_TYPE_TRACEPOINT;
}

static enum address_verdict check_kernel_mode(const struct address_checker *checker,
					      const struct session *session,
					      const struct resolved_sample *resolved)
{
	uint64_t address = resolved->sample.ip;

	if (can_be_kernel_code(checker, session->machine, address))
		return ADDRESS_PLAUSIBLE;

	const struct mapping *mapping =
		mappings_find(&resolved->thread->process->mappings, address);
	/* Some ABIs make the stack and the heap executable, so that they look like generated code.
	 */
	bool is_user_code = mapping && (mapping->binary->kind != BINARY_GENERATED ||
					resolved->sample.event->attr.precise_ip);

	return is_user_code ? ADDRESS_PLAUSIBLE : ADDRESS_NOT_CODE;
}

static enum address_verdict check_unmapped(const struct address_checker *checker,
					   const struct session *session,
					   const struct sample *sample)
{
	bool is_gate = sample->ip >= UPPER_HALF ||
		       (sample->ip >= GATE_PAGES_32_BIT && sample->ip <= UINT32_MAX);
	bool is_skid = can_skid(sample->event) && session->machine->kernel_binary &&
		       can_be_kernel_code(checker, session->machine, sample->ip);

	return is_gate || is_skid ? ADDRESS_PLAUSIBLE : ADDRESS_UNMAPPED;
}

enum address_verdict address_check_sample(struct address_checker *checker,
					  const struct session *session,
					  const struct resolved_sample *resolved)
{
	const struct sample *sample = &resolved->sample;
	unsigned mode = sample->misc & PERF_RECORD_MISC_CPUMODE_MASK;

	/* Guests and hypervisors have layouts of their own. */
	if ((mode != PERF_RECORD_MISC_USER && mode != PERF_RECORD_MISC_KERNEL) ||
	    !(sample->event->attr.sample_type & PERF_SAMPLE_IP))
		return ADDRESS_PLAUSIBLE;
	/* A trace has events while no code is traced. */
	if (!sample->ip && sample->traced)
		return ADDRESS_PLAUSIBLE;
	if (!sample->ip)
		return ADDRESS_ZERO;
	if (mode == PERF_RECORD_MISC_USER &&
	    session->locations->all.items[resolved->location].binary)
		return ADDRESS_PLAUSIBLE;
	if (!checker->highest || checker->binaries_seen < session->catalog->binaries.count)
		learn_layout(checker, session);
	return mode == PERF_RECORD_MISC_KERNEL ? check_kernel_mode(checker, session, resolved)
					       : check_unmapped(checker, session, sample);
}

bool address_verdict_is_systematic(enum address_verdict verdict, const struct event *event,
				   uint64_t count, uint64_t of)
{
	bool is_no_accident = count >= FEWEST_THAT_ARE_NO_ACCIDENT || (count && count == of);

	/* A call through a null pointer does fault at 0, and Intel's precise sampling gives an
	 * empty record now and then. */
	if (verdict == ADDRESS_ZERO && (attr_is_page_fault(&event->attr) || event->attr.precise_ip))
		return is_no_accident && count > of / 4;
	/* A process is briefly without its mappings in exec and exit, and counters also interrupt
	 * firmware. */
	if (verdict == ADDRESS_UNMAPPED || can_skid(event))
		return is_no_accident && count > of / 100;
	return count > 0;
}
