"""Every command's help can be read by someone who does not know Python."""

import re

import pytest
from typer.main import get_command

import analysis.cli
import rdm_task.cli

PROGRAMS = (rdm_task.cli, analysis.cli)
COMMANDS = [(program, name) for program in PROGRAMS for name in get_command(program.app).commands]


@pytest.mark.parametrize(("program", "name"), COMMANDS, ids=[name for _, name in COMMANDS])
def test_a_commands_help_has_no_type_and_no_cut(command, program, name):
    status, said = command(program.main, name, "--help")
    assert status == 0
    assert not re.search(r"<\w[^>]*>|…", said)


@pytest.mark.parametrize("program", PROGRAMS)
def test_the_list_of_commands_has_each_summary_whole(command, program):
    listed = command(program.main, "--help")[1].partition("Commands:")[2]
    assert listed
    assert "..." not in listed
