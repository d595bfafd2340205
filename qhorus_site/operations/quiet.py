"""Notices when beat, the broker or the worker has stopped, from the pulse that the deadline sweep leaves."""

from datetime import timedelta

from django_celery_beat.models import PeriodicTask

from commitments import sweeps
from commitments.tasks import sweep_deadlines
from messaging.models import Pulse

# Time for a long sweep, or for a worker to restart.
GRACE = timedelta(seconds=30)
ADVICE = "Check that Celery's beat, broker and worker are running."


def beat_gone_quiet() -> str | None:
    """Says what is wrong, or nothing while deadlines are swept as often as the operator's schedule asks."""
    tasks = PeriodicTask.objects.filter(task=sweep_deadlines.name, enabled=True).select_related("interval")
    if not tasks:
        return f"Deadlines are not being swept: the periodic task {sweep_deadlines.name} is disabled or missing."
    pulse = Pulse.objects.filter(name=sweeps.PULSE).first()
    if pulse is None:
        return f"Deadlines have not been swept yet. {ADVICE}"
    if any(task.schedule.remaining_estimate(pulse.at) < -GRACE for task in tasks):
        return f"Deadlines were last swept at {pulse.at:%Y-%m-%d %H:%M:%S} UTC. {ADVICE}"
    return None
