"""This machine's processor, read without torch, which takes seconds to import."""

import platform
import re
import sys
from functools import cache
from pathlib import Path


@cache
def _facts() -> dict[str, str]:
    text = Path("/proc/cpuinfo").read_text() if sys.platform == "linux" else ""
    return dict(re.findall(r"^(.+?)\s*: (.*)$", text, re.MULTILINE))


def processor() -> str:
    facts = _facts()
    if "model name" not in facts:  # Arm gives none
        return platform.processor() or platform.machine()
    # Virtual machines often hide the generation from the name.
    return f"{facts['model name']} (family {facts.get('cpu family')}, model {facts.get('model')})"


def has_bf16() -> bool:
    return "avx512_bf16" in _facts().get("flags", "").split()
