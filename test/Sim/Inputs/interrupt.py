"""Prints the first thing that a command shows on a terminal, then interrupts it."""

import os
import select
import signal
import subprocess
import sys

# A shell that runs the tests in the background would have the command ignore the signal.
signal.signal(signal.SIGINT, signal.default_int_handler)
screen, terminal = os.openpty()
process = subprocess.Popen(sys.argv[1:], stderr=terminal)
shown = b""
while shown.count(b"\r") < 2 and select.select([screen], [], [], 60)[0]:
    shown += os.read(screen, 1000)
print(shown)
process.send_signal(signal.SIGINT)
try:
    process.wait(60)
finally:
    process.kill()
