"""One measurement in a process of its own, so that none inherits another's heap, threads or connections.

To run one by hand, under a profiler for example: `python -m benchmarks.driver qhorus-rest/sqlite 16 5`.
"""

import json
import signal
import subprocess
import sys
from dataclasses import asdict

import uvloop

from benchmarks import registry
from benchmarks.load import Measurement, measure
from benchmarks.rig import ROOT, START_SECONDS, BenchmarkError, Rig

# Every stage has its own time limit. This one is for a driver that hangs between them.
GRACE_SECONDS = 4 * START_SECONDS
CLEAN_UP_SECONDS = 30


def measure_in_fresh_process(label: str, in_flight: int, seconds: float) -> Measurement:
    command = [sys.executable, "-m", __name__, label, str(in_flight), str(seconds)]
    # Out of the terminal's reach, or Ctrl-C and our own signal would both arrive, the second during its clean-up.
    driver = subprocess.Popen(command, cwd=ROOT, stdout=subprocess.PIPE, text=True, start_new_session=True)
    try:
        output, _ = driver.communicate(timeout=seconds + GRACE_SECONDS)
    except subprocess.TimeoutExpired:
        raise BenchmarkError("the driver hung") from None
    finally:
        _stop(driver)

    match json.loads(output.splitlines()[-1]) if output.endswith("}\n") else None:
        case {"error": error}:
            raise BenchmarkError(error)
        case {"measurement": fields} if driver.returncode == 0:
            return Measurement(**fields)
        case _:
            raise BenchmarkError(f"the driver ended with status {driver.returncode}")


def _stop(driver: subprocess.Popen[str]) -> None:
    driver.terminate()
    try:
        driver.wait(CLEAN_UP_SECONDS)
    except subprocess.TimeoutExpired:
        driver.kill()
        driver.wait()


async def _run(rig: Rig, setup: registry.Setup, in_flight: int, seconds: float) -> Measurement:
    try:
        async with setup.start(rig, in_flight) as lifecycle:
            return await measure(rig, lifecycle, in_flight, seconds)
    except ExceptionGroup as errors:
        # When a server dies every requester fails alike, and one traceback says it all.
        raise _first_cause(errors) from None


def _first_cause(error: BaseException) -> BaseException:
    return _first_cause(error.exceptions[0]) if isinstance(error, BaseExceptionGroup) else error


def main(label: str, in_flight: int, seconds: float) -> None:
    signal.signal(signal.SIGTERM, lambda *_: signal.raise_signal(signal.SIGINT))  # unwind, so that the rig cleans up
    signal.signal(signal.SIGINT, signal.default_int_handler)  # a shell's background job starts with it ignored
    setup = registry.load(registry.name_of(label))[label]
    try:
        with Rig() as rig:
            measurement = uvloop.run(_run(rig, setup, in_flight, seconds))
    except KeyboardInterrupt:
        sys.exit(130)
    except Exception as error:
        print(json.dumps({"error": f"{type(error).__name__}: {error}"}))
        raise
    print(json.dumps({"measurement": asdict(measurement)}))


if __name__ == "__main__":
    main(sys.argv[1], int(sys.argv[2]), float(sys.argv[3]))
