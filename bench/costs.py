"""Sets the cost model's estimate of each algorithm beside its time on one thread.

The last column is the time of one unit of work, relative to a direct weighted sum. Where it is far from 1 for one of
two rival algorithms, scale that algorithm's constants in src/nodes/costs.h by it.
"""

import re
import statistics
import subprocess

from timing import ENVIRONMENT, option_parser, run, scratch_folder

# isort: split
import numpy as np

STAGES = [
    "kernel k5.txt",
    "kernel k9.txt stride=3",
    "kernel k21.txt",
    "kernel k101.txt",
    "gaussian 2",
    "gaussian 20",
    "box 31",
    "resize 30% lanczos",
    "resize 150% bicubic",
    "erode 5",
    "erode 61",
    "dilate disk:15",
    "median 5",
    "median 21",
]


def measure(program: str, stage: str, runs: int) -> tuple[str, float, float]:
    """The algorithm's name, its estimated work, and its seconds."""

    def report(*options: str) -> str:
        words = [program, "-v", "-j1", *options, stage, "gray.tif", "-o", "out.tif"]
        done = subprocess.run(words, check=True, env=ENVIRONMENT, capture_output=True, text=True)
        return done.stdout + done.stderr

    plan = report("-n")
    times = [float(re.findall(re.escape(stage) + r" +([\d.]+) ms", report())[0]) for _ in range(runs)]
    work = float(re.findall(r"estimated work: (\S+)", plan)[0])
    return re.findall(r"algorithm: (.*)", plan)[0], work, statistics.median(times) / 1e3


def main() -> None:
    options = option_parser(__doc__).parse_args()
    with scratch_folder():
        run(options.imfilt, "gray", options.photo, "-o", "gray.tif")
        for side in (5, 9, 21, 101):
            np.savetxt(f"k{side}.txt", np.random.default_rng(side).random((side, side)) * 2 / side**2)
        rows = [(stage, *measure(options.imfilt, stage, options.runs)) for stage in STAGES]
    unit = rows[0][3] / rows[0][2]
    print("| stage | algorithm | estimate | time | time for each unit |\n|---|---|--:|--:|--:|")
    for stage, algorithm, work, seconds in rows:
        print(f"| `{stage}` | {algorithm} | {work:.2g} | {seconds * 1e3:.1f} ms | {seconds / work / unit:.2f} |")


if __name__ == "__main__":
    main()
