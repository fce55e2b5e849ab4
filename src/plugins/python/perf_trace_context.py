"""What a script can ask about the sample that it is handling. The context is driver.py's Driver."""

from typing import Any, Optional

perf_script_context: Any = None


def common_pc(context: Any) -> int:
    return int(context.common_field("common_preempt_count"))


def common_flags(context: Any) -> int:
    return int(context.common_field("common_flags"))


def common_lock_depth(context: Any) -> int:
    return int(context.common_field("common_lock_depth"))


def perf_sample_insn(context: Any) -> Optional[bytes]:
    return context.instruction or None


def perf_sample_srcline(context: Any) -> tuple[Optional[str], int]:
    file, line, _ = context.source_line()
    return file, line


def perf_sample_srccode(context: Any) -> tuple[Optional[str], int, Optional[str]]:
    file, line, text = context.source_line()
    return file, line, text


def perf_set_itrace_options(context: Any, options: str) -> int:
    """It fails, as no hardware trace is decoded."""
    return -1


def perf_config_get(name: str) -> Optional[str]:
    value: Optional[str] = perf_script_context.config.get(name.lower())
    return value
