"""Builds the command and the driver, and lays them out in the wheel as the other packages do."""

import json
import os
import subprocess
import sysconfig
from pathlib import Path
from typing import Any

from hatchling.builders.config import BuilderConfig
from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class CargoHook(BuildHookInterface[BuilderConfig]):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        build = self.build_with_cargo()
        platform = sysconfig.get_platform().replace("-", "_").replace(".", "_")
        build_data["pure_python"] = False
        build_data["tag"] = f"py3-none-{platform}"
        build_data["shared_scripts"] = {str(build / "scoria"): "scoria"}
        build_data["shared_data"] = {
            str(build / name): f"lib/scoria/{name}" for name in ("libvulkan_scoria.so", "scoria_icd.json")
        }

    def build_with_cargo(self) -> Path:
        """Returns the directory that holds the results."""
        profile = os.environ.get("SCORIA_BUILD_PROFILE", "release")
        command = ["cargo", "build", "--locked", "--profile", profile, "--message-format=json-render-diagnostics"]
        messages = map(json.loads, subprocess.check_output(command, cwd=self.root).splitlines())
        programs = (Path(message["executable"]) for message in messages if message.get("executable"))
        return next(program.parent for program in programs if program.name == "scoria")
