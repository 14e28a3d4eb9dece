import logging
import os
import pty
import sys

from q2_clawback.plugin.terminal import hushed, say

DRAW = """
import os, time
from q2_clawback.plugin.terminal import terminal_progress
for stream in (1, 2):  # As q2cli does without --verbose.
    os.dup2(os.open(os.devnull, os.O_WRONLY), stream)
with terminal_progress() as progress:
    progress("Slow step", 0, 2000)
    time.sleep(0.2)
    progress("Slow step", 1000, 2000)
"""
WEIGH = """
import os
from qiime2.plugins.clawback.actions import assemble_weights_from_samples
from tests.support.ties import ties_reference, ties_samples
for stream in (1, 2):
    os.dup2(os.open(os.devnull, os.O_WRONLY), stream)
assemble_weights_from_samples(**ties_samples(), **ties_reference(), num_partitions=2)
"""


def screen_of(script):
    screen = bytearray()

    def read(descriptor):
        chunk = os.read(descriptor, 4096)
        screen.extend(chunk)
        return chunk

    assert pty.spawn([sys.executable, "-c", script], read) == 0
    return screen


def test_long_work_draws_a_bar_on_the_terminal_though_output_is_redirected():
    screen = screen_of(DRAW)
    assert b"Slow step:  50%" in screen
    assert b"1,000/2,000" in screen


def test_a_pipeline_says_its_account_once_on_the_terminal_though_output_is_redirected():
    assert screen_of(WEIGH).count(b"98.0% kept, 2.0% moved") == 1


def test_a_pipeline_silences_its_steps_but_not_the_notice_of_compiling(capsys):
    with hushed():
        say("An account")
        logging.getLogger("q2_clawback.compiled").info("Compiling")
    assert capsys.readouterr().err == "Compiling\n"
