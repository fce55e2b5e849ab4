/* The parts of perf.data that <linux/perf_event.h> does not describe, and what plumb adds.
 * docs/file-format.md explains the additions. */
#pragma once

#include <linux/perf_event.h>
#include <stddef.h>
#include <stdint.h>

#define FILE_MAGIC UINT64_C(0x32454c4946524550) /* "PERFILE2" when little-endian */

/* In a recording that is a folder, it has copies of /proc's kcore, kallsyms and modules. */
#define KCORE_FOLDER "kcore_dir"

enum {
	RECORD_HEADER_SIZE = sizeof(struct perf_event_header),
	RECORD_MAX_SIZE = UINT16_MAX & ~7,
	PIPE_HEADER_SIZE = 16,
	FILE_HEADER_SIZE = 104,
	FEATURE_BITS = 256,
	MOST_EVENTS = 65536,
};

struct file_section {
	uint64_t offset, size;
};

/* Since Linux 6.19, a chain can end with this context and a cookie. The user frames then follow in
 * a record of their own, when the thread returns to user space. */
#define CONTEXT_USER_DEFERRED ((uint64_t)-640)
enum { RECORD_DEFERRED_CHAIN = 22 };

/* Linux 6.8 added a word of counters for each branch, after the branches. */
#define BRANCH_COUNTERS (UINT64_C(1) << 19)

/* Records that a recorder writes, as opposed to the kernel. */
enum {
	RECORD_FIRST_USER_TYPE = 64,
	RECORD_ATTR = 64,
	RECORD_EVENT_TYPE = 65,
	RECORD_TRACING_DATA = 66,
	RECORD_BUILD_ID = 67,
	RECORD_FINISHED_ROUND = 68,
	RECORD_AUXTRACE_INFO = 70,
	RECORD_AUXTRACE = 71,
	RECORD_AUXTRACE_ERROR = 72,
	RECORD_THREAD_MAP = 73,
	RECORD_CPU_MAP = 74,
	RECORD_STAT_CONFIG = 75,
	RECORD_STAT = 76,
	RECORD_STAT_ROUND = 77,
	RECORD_EVENT_UPDATE = 78,
	RECORD_FEATURE = 80,
	RECORD_COMPRESSED = 81,
	RECORD_COMPRESSED2 = 83,
	RECORD_TYPE_COUNT = 84,

	RECORD_SIMPLEPERF_KALLSYMS = 32769,
	RECORD_SIMPLEPERF_PIECE = 32772,
	RECORD_SIMPLEPERF_END_OF_PIECES = 32773,
	RECORD_SIMPLEPERF_EVENT_IDS = 32774,
	RECORD_SIMPLEPERF_TRACING_DATA = 32777,
};

enum feature {
	FEATURE_TRACING_DATA = 1,
	FEATURE_BUILD_ID = 2,
	FEATURE_HOSTNAME = 3,
	FEATURE_OS_RELEASE = 4,
	FEATURE_VERSION = 5,
	FEATURE_ARCH = 6,
	FEATURE_CPU_COUNT = 7,
	FEATURE_CPU_DESCRIPTION = 8,
	FEATURE_CPU_ID = 9,
	FEATURE_TOTAL_MEMORY = 10,
	FEATURE_COMMAND_LINE = 11,
	FEATURE_EVENT_DESCRIPTION = 12,
	FEATURE_CPU_TOPOLOGY = 13,
	FEATURE_NUMA_TOPOLOGY = 14,
	FEATURE_BRANCHES = 15,
	FEATURE_PMU_MAPPINGS = 16,
	FEATURE_GROUPS = 17,
	FEATURE_AUXTRACE = 18,
	FEATURE_STAT = 19,
	FEATURE_CACHES = 20,
	FEATURE_SAMPLE_TIME = 21,
	FEATURE_MEMORY_TOPOLOGY = 22,
	FEATURE_CLOCK_RESOLUTION = 23,
	FEATURE_DIRECTORY = 24,
	FEATURE_COMPRESSED = 27,
	FEATURE_CPU_CAPABILITIES = 28,
	FEATURE_CLOCK_REFERENCE = 29,
	FEATURE_PMU_CAPABILITIES = 31,
	FEATURE_FIRST_AFTER_PERF_6 = 32,

	FEATURE_SIMPLEPERF_SYMBOLS = 128,
	FEATURE_SIMPLEPERF_FACTS = 129,
	FEATURE_SIMPLEPERF_SYMBOLS2 = 132,

	FEATURE_LATE_CODE_NAMES = 192, /* plumb's */
};

enum {
	BUILD_ID_HAS_SIZE = 1 << 15, /* in the misc field of a build-id entry */
	BUILD_ID_FIELD_SIZE = 24,
	COMPRESSION_ZSTD = 1,
	EVENT_UPDATE_UNIT = 0,
	EVENT_UPDATE_SCALE = 1,
	EVENT_UPDATE_NAME = 2,
};

/* The kind of RECORD_EVENT_UPDATE that marks an event as plumb's: "plumb" in ASCII. */
#define EVENT_UPDATE_PLUMB UINT64_C(0x706c756d62)
/* The kind that holds a piece of a feature, ahead of the samples: "plumbF". */
#define EVENT_UPDATE_FEATURE UINT64_C(0x706c756d6246)
/* The kind that tells of a file that a process had open at the start: "plumbD". */
#define EVENT_UPDATE_DESCRIPTOR UINT64_C(0x706c756d6244)
/* The kind that has a process's command line: "plumbC". */
#define EVENT_UPDATE_COMMAND UINT64_C(0x706c756d6243)
/* The kind that counts ticks that a clock's timer was too late for: "plumbT". */
#define EVENT_UPDATE_LATE_TICKS UINT64_C(0x706c756d6254)
/* The kind that names a function in generated code: "plumbN". */
#define EVENT_UPDATE_CODE_NAME UINT64_C(0x706c756d624e)
/* The kinds for a language's own frames: a function, a place in one, and the runtime. */
#define EVENT_UPDATE_FUNCTION UINT64_C(0x706c756d6255) /* "plumbU" */
#define EVENT_UPDATE_PLACE UINT64_C(0x706c756d6250) /* "plumbP" */
#define EVENT_UPDATE_RUNTIME UINT64_C(0x706c756d6252) /* "plumbR" */

enum {
	/* User frames are lookup addresses, and each sample carries its stop reason. */
	PLUMB_RESOLVED_CHAINS = 1 << 0,
	/* Another program recorded it, and plumb only rewrote it. */
	PLUMB_REWRITTEN = 1 << 1,
	/* Each sample is a whole system call, and its period is how long that took. */
	PLUMB_WHOLE_SYSCALLS = 1 << 2,
	/* Each sample carries its stop reason, though its frames are return addresses. */
	PLUMB_STOP_REASONS = 1 << 3,
	/* Where in a sample's misc field the stop reason is: four bits, and a fifth below them. */
	STOP_REASON_SHIFT = 4,
	STOP_REASON_FIFTH_BIT = 1 << 3,
	STOP_REASON_MASK = 0xf << STOP_REASON_SHIFT | STOP_REASON_FIFTH_BIT,
	STRIDE_SHIFT = 8,
	STRIDE_MASK = 0xf << STRIDE_SHIFT,
};

#define FIELDS_BEFORE_TIME (PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID)
#define FIELDS_BEFORE_ID (FIELDS_BEFORE_TIME | PERF_SAMPLE_TIME | PERF_SAMPLE_ADDR)
#define FIELDS_BEFORE_PERIOD                                                                       \
	(FIELDS_BEFORE_ID | PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU)

/* Of fields that are 8 bytes each. */
static inline size_t size_of_words(uint64_t fields)
{
	return (size_t)__builtin_popcountll(fields) * sizeof(uint64_t);
}
