"""Prints each dependency pinned to its floor, as constraints for pip, which fails on a floor that cannot be met."""

import re
import tomllib
from pathlib import Path

project = tomllib.loads((Path(__file__).parent.parent / "pyproject.toml").read_text())["project"]
for requirements in (project["dependencies"], *project["optional-dependencies"].values()):
    for requirement in requirements:
        if not requirement.startswith(project["name"]):
            floor = re.match(r"([\w.-]+)(?:\[.*\])?>=([\d.]+)", requirement)
            assert floor, f"{requirement} has no floor"
            print(f"{floor[1]}=={floor[2]}")
