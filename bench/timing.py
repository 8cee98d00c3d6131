"""What the benchmarks share: options, a scratch folder, and timing."""

import argparse
import os
import shutil
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

# Taken now: importing OpenCV points the loader's path at its own libraries, which commands must not inherit.
ENVIRONMENT = dict(os.environ)
SECONDS_FOR_EACH = 3

Contender = Callable[[str], object]
"""Does a job, writing to the path that it is given."""


def option_parser(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--imfilt", type=os.path.abspath, required=True)
    parser.add_argument("--photo", type=os.path.abspath, required=True, help="a colour JPEG of 3200x2000 or more")
    parser.add_argument("--runs", type=int, default=7)
    return parser


@contextmanager
def scratch_folder() -> Iterator[None]:
    start = os.getcwd()
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        try:
            yield
        finally:
            os.chdir(start)


def run(*words: str) -> None:
    subprocess.run(words, check=True, env=ENVIRONMENT)


def command(*words: str) -> Contender:
    """The word OUT stands for the output."""
    return lambda output: run(*(word.replace("OUT", output) if word.endswith("OUT") else word for word in words))


def imfilt(program: str, *words: str) -> Contender:
    return command(program, "--quiet", *words, "-o", "OUT")


def median_seconds(contenders: dict[str, Contender], suffix: str, runs: int) -> dict[str, float]:
    """Contenders take turns, so that a noisy moment costs them alike. Each writes NAME + suffix."""
    samples: dict[str, list[float]] = {name: [] for name in contenders}
    for _ in range(runs):
        for name, contender in contenders.items():
            if sum(samples[name]) >= SECONDS_FOR_EACH:
                continue
            output = name + suffix
            if os.path.isdir(output):
                shutil.rmtree(output)
            Path(output).unlink(missing_ok=True)
            start = time.perf_counter()
            contender(output)
            samples[name].append(time.perf_counter() - start)
    return {name: statistics.median(seconds) for name, seconds in samples.items()}
