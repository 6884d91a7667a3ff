import re

from streamsam.cli import main


def listed(text):
    sections = re.findall(r"^(\S.*):\n((?:  .*\n)+)", text, re.MULTILINE)
    return {task: re.findall(r"^  (\w\S*)", lines, re.MULTILINE) for task, lines in sections}


def test_help_lists_every_command_once_under_its_task(monkeypatch):
    tasks = listed(main.build_parser().format_help())
    assert "mute" in tasks["mask a call"] and "check" in tasks["mask recordings"]
    monkeypatch.setattr(main, "TASKS", {})
    commands = listed(main.build_parser().format_help())["other"]
    assert sorted(name for names in tasks.values() for name in names) == sorted(commands)
    assert len(commands) > 20
