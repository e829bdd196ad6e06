"""How much of what its concurrency allows the judge stage reaches, against a fake server of fixed latency.

python -m benchmarks.s2st_judges        (about 30 seconds)
"""

import os
import subprocess
import sys
import time

from speechboard_scoring.hooks import Hooks
from speechboard_scoring.tasks.s2st.judges import RUNS, judge
from speechboard_scoring.tasks.s2st.options import S2stOptions

LATENCY = 0.5
PAIRS_A_THREAD = 10
TARGET = 0.9


def share_of_ideal(concurrency: int) -> float:
    pairs = [(f"Calm, take {n}.", f"Serious, take {n}.") for n in range(concurrency * PAIRS_A_THREAD)]
    command = [sys.executable, "-m", "tests.scoring.fake_model_server", str(LATENCY)]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as server:
        os.environ["SPEECHBOARD_LLM_URLS"] = server.stdout.readline()
        os.environ["SPEECHBOARD_LLM_CONCURRENCY"] = str(concurrency)
        started = time.perf_counter()
        judge("emotion", pairs, S2stOptions(captioner="fake", llm="fake"), Hooks())
        seconds = time.perf_counter() - started
        requests, most_open = map(int, server.communicate()[0].split())
    if requests != RUNS * len(pairs) or most_open > concurrency:
        raise SystemExit(f"The server saw {requests} requests for {len(pairs)} pairs, {most_open} at once.")
    ideal = requests * LATENCY / concurrency
    print(f"concurrency {concurrency}: {requests} requests in {seconds:.2f} s, {ideal / seconds:.1%} of the ideal rate")
    return ideal / seconds


if __name__ == "__main__":
    os.environ.pop("SPEECHBOARD_LLM_API_KEY", None)
    if min(share_of_ideal(concurrency) for concurrency in (16, 128)) < TARGET:
        raise SystemExit(f"Below the target of {TARGET:.0%}.")
