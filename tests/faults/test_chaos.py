import signal
import sys
import time

import psycopg

from tests.faults.checker import faults
from tests.faults.fleet import Fleet
from tests.support.processes import kill
from tests.support.site import eventually

ACTIVE = "SELECT 1 FROM commitments_commitment WHERE resolved_at IS NULL"


def keeps_working(fleet):
    enough = len(fleet.journal.outcomes) + 40
    eventually(lambda: len(fleet.journal.outcomes) >= enough, seconds=60)


def sweeps_again(postgres):
    [(now,)] = postgres.query("SELECT now()")
    swept = "SELECT 1 FROM messaging_pulse WHERE name = 'deadlines' AND at > %s"
    eventually(lambda: postgres.query(swept, [now]), seconds=60)


def freeze_with_the_lock(server, postgres):
    def holds_it():
        server.process.send_signal(signal.SIGSTOP)
        try:
            # Any holder that is running lets go well within this.
            postgres.query("SET lock_timeout = '1s'; SELECT FROM messaging_head FOR UPDATE")
        except psycopg.errors.LockNotAvailable:
            return True
        server.process.send_signal(signal.SIGCONT)

    eventually(holds_it, seconds=60)


def test_nothing_is_lost_or_doubled_while_each_part_is_killed_in_turn(cluster, postgres, redis):
    # All start at once on an empty database, and beat runs twice.
    worker, beats = cluster.worker(), [cluster.beat(), cluster.beat()]
    one, other = cluster.servers()
    with Fleet(one.enrol("root", admin=True), [one.url, other.url]) as fleet:
        sweeps_again(postgres)
        keeps_working(fleet)

        one.kill()
        keeps_working(fleet)
        one = cluster.serve(port=one.port)

        kill(worker)
        keeps_working(fleet)
        cluster.worker()
        sweeps_again(postgres)

        for beat in beats:
            kill(beat)
        keeps_working(fleet)
        cluster.beat()
        sweeps_again(postgres)

        redis.kill()
        keeps_working(fleet)
        time.sleep(2)  # so that beat meets the outage too
        redis.start()
        sweeps_again(postgres)

        postgres.kill()
        time.sleep(2)
        postgres.start()
        keeps_working(fleet)
        sweeps_again(postgres)

        freeze_with_the_lock(other, postgres)
        fleet.urls = [one.url]
        keeps_working(fleet)
        other.process.send_signal(signal.SIGCONT)
        fleet.urls = [one.url, other.url]
        keeps_working(fleet)

        fleet.finish()
        eventually(lambda: not postgres.query(ACTIVE), seconds=60)

    assert faults(cluster, postgres, fleet.journal) == {}
    assert {outcome["status"] for _, outcome in fleet.journal.outcomes} >= {"fulfilled", "failed"}
    assert [server.http.get("/readyz").status_code for server in (one, other)] == [200, 200]


def test_the_checker_fails_with_the_lock_off(cluster, postgres):
    one, other = cluster.servers([sys.executable, "-m", "tests.faults.unlocked"])
    root = one.enrol("root", admin=True)
    fleet = Fleet(root, [one.url, other.url])
    # These would turn each race into a failed call. Without them it reaches the data.
    for table in ("messaging_message", "messaging_entry"):
        postgres.query(f"ALTER TABLE {table} DROP CONSTRAINT {table}_pkey CASCADE")
    with fleet:
        shared = "SELECT id FROM messaging_message WHERE notice IS NULL GROUP BY id HAVING count(*) > 1"
        eventually(lambda: postgres.query(shared), seconds=60)

    assert {"doubled", "ledger"} <= faults(cluster, postgres, fleet.journal).keys()
