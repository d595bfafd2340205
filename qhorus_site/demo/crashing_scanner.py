"""A worker, in a process of its own, that dies in the middle of its first job."""

import os
import signal

from qhorus_client import Job, Qhorus

LEASE_SECONDS = 2


def read(job: Job) -> None:
    job.progress("Read page 1 of 3.")
    os.kill(os.getpid(), signal.SIGKILL)


if __name__ == "__main__":
    with Qhorus() as q:
        q.work(read, lease=LEASE_SECONDS, max_jobs=1)
