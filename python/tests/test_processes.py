"""Threads, Ctrl-C and `fork`."""

import subprocess
import sys
import textwrap
from concurrent.futures import ThreadPoolExecutor

import variate

PRELUDE = """
import os, signal, threading, time
import numpy as np, variate
"""


def run(script):
    text = PRELUDE + textwrap.dedent(script)
    return subprocess.run(
        [sys.executable, "-c", text], capture_output=True, text=True, timeout=100, check=False
    )


def test_a_long_call_releases_the_gil_and_answers_ctrl_c():
    done = run("""
        signal.signal(signal.SIGINT, signal.default_int_handler)
        threading.Timer(1, lambda: os.kill(os.getpid(), signal.SIGINT)).start()
        try:
            variate.Normal(0, 1).log_prob_sum(np.broadcast_to(0.3, 10**13))
        except KeyboardInterrupt:
            print("stopped", variate.Normal(0, 1).sample(variate.Stream(1), 10**5).size)
    """)
    assert done.stdout == "stopped 100000\n", done.stderr


def test_large_calls_work_after_a_fork():
    done = run("""
        def work():
            d = variate.Normal(np.zeros(300_000), 1)
            return d.log_prob_sum(d.sample(variate.Stream(1)))
        before = work()
        if os.fork() == 0:
            signal.alarm(90)
            os._exit(work() != before)
        print(os.wait()[1], work() == before)
    """)
    assert done.stdout == "0 True\n", done.stderr


def test_threads_that_share_a_stream_take_different_calls():
    d, stream, again = variate.Normal(0, 1), variate.Stream(1), variate.Stream(1)
    with ThreadPoolExecutor(4) as pool:
        sums = pool.map(lambda _: d.sample(stream, 40_000).sum(), range(8))
    assert sorted(sums) == sorted(d.sample(again, 40_000).sum() for _ in range(8))
