"""A short run of each target of tests/fuzz, the same every time. With TALP_FUZZ_SECONDS, a longer
one that differs every time."""

import os
import re

import pytest

from harness import CHECKOUT, run
from sanitized import FUZZER, OPTIONS, built, fixed_layout

pytestmark = pytest.mark.shares_cpus

FOLDER = CHECKOUT / "tests/fuzz"
TARGETS = sorted(path.stem.removeprefix("fuzz_") for path in FOLDER.glob("fuzz_*.c"))

# Values from comparisons include addresses, which would make runs differ.
REPEATABLE = ["-seed=1", "-runs=4000", "-use_cmp=0", "-reload=0"]


@pytest.mark.parametrize("target", TARGETS)
def test_no_input_breaks_a_parser(build_dir, target, tmp_path):
    program = f"tests/fuzz/fuzz_{target}"
    folder = built(build_dir, FUZZER, *(f"tests/fuzz/fuzz_{name}" for name in TARGETS))
    seconds = int(os.environ.get("TALP_FUZZ_SECONDS", 0))
    length = [f"-max_total_time={seconds}"] if seconds else REPEATABLE
    (tmp_path / "found").mkdir()
    result = run([*fixed_layout(), folder / program, "-timeout=60", "-close_fd_mask=2",
                  "-print_funcs=0",
                  f"-artifact_prefix={folder}/", *length,
                  tmp_path / "found", FOLDER / "corpus" / target],
                 env={**OPTIONS, "TMPDIR": tmp_path}, time_limit_s=seconds + 600)
    # It reaches code that the seeds do not, so the parser is instrumented and is being fed.
    features = [int(count) for count in re.findall(r" ft: (\d+)", result.stderr)]
    assert features[-1] > features[0]
