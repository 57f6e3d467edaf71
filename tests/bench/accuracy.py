"""How far the reported figures are from a program's own account, as its steps shrink."""

import json
import statistics
from typing import List

from common import BARE, Figures, Setup, Tool, mpirun, print_table

STEPS = {"1 ms": 10**6, "100 µs": 10**5, "10 µs": 10**4, "1 µs": 10**3}


def own_account(printed: Figures) -> Figures:
    useful = [printed[f"spun_{rank}"] + printed[f"unseen_{rank}"] for rank in (0, 1)]
    elapsed = max(printed["elapsed_0"], printed["elapsed_1"])
    return {"usefulTime": sum(useful), "elapsedTime": elapsed,
            "spunTime": printed["spun_0"] + printed["spun_1"],
            "mpiLoadBalance": statistics.mean(useful) / max(useful),
            "parallelEfficiency": statistics.mean(useful) / elapsed}


def errors(setup: Setup, program: object, step_ns: int, tool: Tool) -> Figures:
    """The report of a monitored run against the account of a bare one."""
    report = setup.scratch / "accuracy.json"
    truth = own_account(setup.figures([*mpirun(2), *BARE.words(), program, step_ns]))
    setup.run([*mpirun(2), *tool.with_flags(f"--talp-output-file={report}").words(), program,
               step_ns])
    said = json.loads(report.read_text())["Application"]["Global"]
    said["spunTime"] = said["usefulTime"]
    return {key: said[key] / true - 1 if key.endswith("Time") else said[key] - true
            for key, true in truth.items()}


def section(setup: Setup) -> None:
    program = setup.compile("mpicc.openmpi", "accuracy.c")
    rows: List[List[str]] = []
    for label, step_ns in STEPS.items():
        for tool in filter(None, (setup.talp, setup.dlb_tool)):
            runs = [errors(setup, program, step_ns, tool) for _ in range(setup.rounds)]
            error = {key: statistics.median(run[key] for run in runs) for key in runs[0]}
            rows.append([label, tool.name, f"{error['usefulTime']:+.1%}",
                         f"{error['spunTime']:+.1%}", f"{error['elapsedTime']:+.1%}",
                         f"{error['mpiLoadBalance']:+.3f}",
                         f"{error['parallelEfficiency']:+.3f}"])
    print_table("Error against the unmonitored program's own account",
                ["Work between calls", "Monitor", "Useful time", "Against the spinning alone",
                 "Elapsed time", "Load balance", "Parallel efficiency"], rows)
