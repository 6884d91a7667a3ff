"""Imports point one way, and only the engines know the presets by name."""

import ast
import re
import subprocess
import sys
from pathlib import Path

import pytest

from streamsam.engines import registry

ROOT = Path(__file__).parents[1]
PACKAGES = ("serve", "live", "files", "evaluation", "demo", "cli")
ABOVE_THE_ENGINES = ["gui", *(f"streamsam/{name}" for name in PACKAGES)]
EXEMPT = [
    ROOT / "streamsam/cli/commands/models/train.py",  # each preset's weights have their own recipe
    ROOT / "streamsam/live/control/migrations.py",  # it knows the presets as they were released
]
PRESET_NAME = re.compile(rf"(?<!\.\[)\b({'|'.join(preset.name for preset in registry.offered())})\b")


def named_presets(source):
    """The lines whose strings name a preset. Docstrings and comments may, and an extra may share its name."""
    nodes = list(ast.walk(ast.parse(source)))
    free = {node.value for node in nodes if isinstance(node, ast.Expr)}
    calls = [node for node in nodes if isinstance(node, ast.Call) and isinstance(node.func, ast.Name)]
    free |= {call.args[0] for call in calls if call.func.id == "require_extra"}
    strings = [node for node in nodes if isinstance(node, ast.Constant) and isinstance(node.value, str)]
    return sorted(node.lineno for node in strings if node not in free and PRESET_NAME.search(node.value))


def test_imports_keep_to_the_contracts():
    pytest.importorskip("importlinter", reason="needs the dev extra")
    program = "from importlinter.cli import lint_imports_command; lint_imports_command()"
    result = subprocess.run(
        [sys.executable, "-c", program, "--no-cache"], cwd=ROOT, capture_output=True, text=True
    )
    assert result.returncode == 0, result.stdout + result.stderr


@pytest.mark.parametrize("package", ABOVE_THE_ENGINES)
def test_no_preset_is_named_above_the_engines(package):
    files = [file for file in (ROOT / package).rglob("*.py") if file not in EXEMPT]
    found = [f"{file}:{line}" for file in files for line in named_presets(file.read_text("utf-8"))]
    assert files and found == []


def test_the_search_sees_comparisons_and_messages():
    assert named_presets('"""strong"""\nx == "strong"\nprint(f"try revoice, {x}")\ny = "stronger"') == [2, 3]
