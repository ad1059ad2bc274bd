"""Lays the command and the driver out in the wheel as the other packages do.

It builds them for this machine, unless SCORIA_WHEEL_BUILD, SCORIA_WHEEL_TARGET and SCORIA_WHEEL_PLATFORM give the
directory of a finished build, its Rust target, and the platform for the wheel's tag.
"""

import json
import os
import subprocess
import sys
import sysconfig
from pathlib import Path
from typing import Any

from hatchling.builders.config import BuilderConfig
from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class CargoHook(BuildHookInterface[BuilderConfig]):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        build = Path(os.environ.get("SCORIA_WHEEL_BUILD") or self.build_with_cargo())
        platform = os.environ.get("SCORIA_WHEEL_PLATFORM", sysconfig.get_platform().replace("-", "_").replace(".", "_"))
        is_windows = platform.startswith("win")
        command, library = ("scoria.exe", "vulkan_scoria.dll") if is_windows else ("scoria", "libvulkan_scoria.so")
        notices = [sys.executable, "packaging/notices.py", os.environ.get("SCORIA_WHEEL_TARGET", "host-tuple")]
        (build / "NOTICES").write_bytes(subprocess.check_output(notices, cwd=self.root))
        build_data["pure_python"] = False
        build_data["tag"] = f"py3-none-{platform}"
        build_data["shared_scripts"] = {str(build / command): command}
        build_data["shared_data"] = {str(build / name): f"lib/scoria/{name}" for name in (library, "scoria_icd.json")}
        build_data["shared_data"][str(build / "NOTICES")] = "share/doc/scoria/NOTICES"

    def build_with_cargo(self) -> Path:
        """Returns the directory that holds the results."""
        profile = os.environ.get("SCORIA_BUILD_PROFILE", "release")
        command = ["cargo", "build", "--locked", "--profile", profile, "--message-format=json-render-diagnostics"]
        messages = map(json.loads, subprocess.check_output(command, cwd=self.root).splitlines())
        programs = (Path(message["executable"]) for message in messages if message.get("executable"))
        return next(program.parent for program in programs if program.stem == "scoria")
