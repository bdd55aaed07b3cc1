"""Fills `corpus/` from the repository's scripts, manual and tests: `seed.py PRIORI_BINARY`."""

import hashlib
import json
import re
import subprocess
import sys
import tempfile
import zipfile
from collections.abc import Iterable, Iterator
from pathlib import Path

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]
DATA = ROOT / "tests/data"
LONGEST = 100_000


def texts(*patterns: str) -> list[str]:
    return [path.read_text() for pattern in patterns for path in sorted(ROOT.glob(pattern))]


def literals(*patterns: str) -> Iterator[str]:
    """The string literals of some Rust files."""
    for source in texts(*patterns):
        for _, raw, plain in re.findall(r'(?s)\br(#*)"(.*?)"\1|"((?:[^"\\]|\\.)*)"', source):
            escapes = {"n": "\n", "r": "\r", "t": "\t", "\n": ""}
            parts = re.split(r"(?s)\\(.)", plain)
            parts[1::2] = [escapes.get(letter, letter) for letter in parts[1::2]]
            yield raw or "".join(parts)


def blocks(language: str) -> list[str]:
    return re.findall(rf"(?s)```{language}\n(.*?)```", "".join(texts("docs/*.md")))


def bundle(members: Iterable[tuple[str, bytes]]) -> bytes:
    return b"\n=====\n".join(name.encode() + b"\n" + contents for name, contents in members)


def unzipped(path: Path) -> list[tuple[str, bytes]]:
    """The members of a zip file, with priori's header as one of them, less its checksum."""
    with zipfile.ZipFile(path) as archive:
        members = [(name, archive.read(name)) for name in archive.namelist()]
        header = re.sub(rb'"priori_crc32":"\w+",', b"", archive.comment)
    return [("priori.json", header)] * bool(header) + members


def tables() -> Iterator[bytes]:
    for text in literals("tests/suite/files.rs", "tests/suite/formats.rs"):
        if "dependent_variables" in text:
            yield b"yaml\n" + text.encode()
        elif text.startswith(('{"', "[{")):
            yield b"json\n" + text.encode()
        elif "\n" in text:
            yield b"csv\n" + text.encode()
    yield b"csv\n" + (DATA / "mbhb.csv").read_bytes()[:1000]
    yield b"xlsx\n" + bundle(unzipped(DATA / "files/lab.xlsx"))
    yield from (b"npy\n" + path.read_bytes() for path in DATA.glob("files/*.npy"))
    yield from (b"npy\n" + array for _, array in unzipped(DATA / "files/types.npz"))


def checkpoints(priori: str) -> Iterator[bytes]:
    """Each sampler, stopped later and later."""
    job = (HERE / "fuzz_targets/checkpoint.rhai").read_text()
    for method in ["nuts", "ensemble", "metropolis", "nested"]:
        for step in range(100):
            with tempfile.TemporaryDirectory() as folder:
                code = f'let method = "{method}"; let path = "fit.npz";\n{job}'
                command = [priori, "-e", code, "--wall-time", str(0.001 * 1.15**step)]
                status = subprocess.run(command, cwd=folder, capture_output=True, check=False)
                members = unzipped(Path(folder, "fit.npz"))
            if len(members) > 1:
                yield bundle([("method", method.encode()), *members])
            if status.returncode == 0:
                break


def campaign() -> bytes:
    runs = DATA / "campaign-1/runs"
    records = [json.loads(line) for line in next(runs.glob("*.jsonl")).read_text().splitlines()]
    for record in records:
        del record["check"]
    lines = [("record.json", json.dumps(record).encode()) for record in records]
    return bundle([("campaign.json", (runs / "campaign.json").read_bytes()), *lines])


def main() -> None:
    lock = f'version = 1\n[dependencies]\nx = {{ git = "x.git", commit = "{"0" * 40}" }}\n'
    labels = literals("tests/suite/figures.rs", "tests/suite/reports.rs")
    commands = re.findall(r"\\[a-zA-Z]+", "".join(texts("docs/figures.md")))
    seeds: dict[str, Iterable[str | bytes]] = {
        "script": [*texts("stdlib/*.rhai"), *blocks("rhai"), *literals("tests/suite/dialect.rs")],
        "table": tables(),
        "label": [*(text for text in labels if "$" in text), *(f"${c}{{1}}^2$" for c in commands)],
        "manifest": [*blocks("toml"), lock],
        "archive": [bundle(unzipped(path)) for path in DATA.glob("files/*.npz")],
        "checkpoint": checkpoints(str(Path(sys.argv[1]).resolve())),
        "campaign": [campaign()],
    }
    for target, inputs in seeds.items():
        folder = HERE / "corpus" / target
        folder.mkdir(parents=True, exist_ok=True)
        for seed in inputs:
            contents = seed.encode() if isinstance(seed, str) else seed
            if len(contents) <= LONGEST:
                (folder / hashlib.sha1(contents).hexdigest()).write_bytes(contents)


if __name__ == "__main__":
    main()
