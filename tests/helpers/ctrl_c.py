"""Pressing Ctrl-C in a program of its own."""

import signal
import subprocess
import sys
import threading
import time


def interrupted(script):
    """Interrupt it soon after each line that it prints. It must end well, and this gives the count of lines."""
    with subprocess.Popen([sys.executable, "-c", script], stdout=subprocess.PIPE, stderr=subprocess.PIPE) as child:
        deadline = threading.Timer(60, child.kill)
        deadline.start()
        stopped = 0
        for _ in child.stdout:
            time.sleep(0.2)
            child.send_signal(signal.SIGINT)
            stopped += 1
        deadline.cancel()
        assert (child.wait(), errors := child.stderr.read()) == (0, b""), errors
    return stopped
