import os
import pty
import sys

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


def test_long_work_draws_a_bar_on_the_terminal_though_output_is_redirected():
    screen = bytearray()

    def read(descriptor):
        chunk = os.read(descriptor, 4096)
        screen.extend(chunk)
        return chunk

    assert pty.spawn([sys.executable, "-c", DRAW], read) == 0
    assert b"Slow step:  50%" in screen
    assert b"1,000/2,000" in screen
