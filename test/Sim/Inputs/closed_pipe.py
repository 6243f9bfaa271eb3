"""Checks that a command exits with status 1 when nothing reads its standard output."""

import os
import subprocess
import sys

reader, writer = os.pipe()
os.close(reader)
sys.exit(subprocess.run(sys.argv[1:], stdout=writer, check=False).returncode != 1)
