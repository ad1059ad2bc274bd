"""Prints the licences of Scoria, and of all the crates that a build for one target holds."""

import json
import subprocess
import sys
from collections import defaultdict
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent
SHIPPED = ("scoria", "scoria-icd")
LICENCE_FILES = ("LICENSE", "LICENCE", "COPYING", "NOTICE", "UNLICENSE")
INTRODUCTION = """\
Scoria is licensed under the MIT licence or the Apache License 2.0, at your choice. So is Rust's standard library,
copyright The Rust Project Contributors, which it holds. It also holds these crates. The texts of all licences follow.
"""


def shipped_crates(target: str) -> list[dict[str, Any]]:
    """Other people's crates that the command or the driver links, by name."""
    command = ["cargo", "metadata", "--locked", "--format-version=1", "--filter-platform", target]
    metadata = json.loads(subprocess.check_output(command, cwd=ROOT))
    crates = {crate["id"]: crate for crate in metadata["packages"]}
    edges = {node["id"]: node["deps"] for node in metadata["resolve"]["nodes"]}
    waiting = [key for key, crate in crates.items() if crate["name"] in SHIPPED]
    linked = set()
    while waiting:
        key = waiting.pop()
        if key not in linked and all("proc-macro" not in part["kind"] for part in crates[key]["targets"]):
            linked.add(key)
            waiting += [edge["pkg"] for edge in edges[key] if any(use["kind"] is None for use in edge["dep_kinds"])]
    return sorted((crates[key] for key in linked if crates[key]["source"]), key=lambda crate: crate["name"])


def licence_texts(directory: Path) -> list[str]:
    files = (path for path in sorted(directory.iterdir()) if path.name.upper().startswith(LICENCE_FILES))
    return [path.read_text(encoding="utf-8").strip() for path in files if path.is_file()]


def notices(target: str) -> str:
    lines = [INTRODUCTION]
    users = defaultdict(list, {text: ["Scoria"] for text in licence_texts(ROOT)})
    for crate in shipped_crates(target):
        authors = f", by {', '.join(crate['authors'])}" if crate["authors"] else ""
        lines.append(f"{crate['name']} {crate['version']} ({crate['license']}){authors}")
        for text in licence_texts(Path(crate["manifest_path"]).parent):
            users[text].append(crate["name"])
    lines += [f"\n{'=' * 79}\nFor {', '.join(names)}:\n\n{text}" for text, names in users.items()]
    return "\n".join(lines) + "\n"


if __name__ == "__main__":
    sys.stdout.buffer.write(notices(sys.argv[1]).encode())
