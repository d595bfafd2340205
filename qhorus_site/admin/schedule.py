"""Beat's schedule. Its tasks are Qhorus's own, so all there is to set is how often each runs, and whether."""

from typing import Any

from django import forms
from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django_celery_beat.models import IntervalSchedule, PeriodicTask

from messaging.input import times
from messaging.ledger import writing
from messaging.refusals import Invalid
from qhorus_site.admin.kit import cells, fields, links
from qhorus_site.admin.kit.acts import Act
from qhorus_site.admin.kit.pages import Page


class Reschedule(Act):
    name, label, obvious = "change", "Change", True
    explanation = "Beat takes it up within seconds, and a restart keeps it."
    every = fields.Parsed(times.duration, "5 s or 1 min")
    enabled = forms.BooleanField(required=False)

    def start(self) -> dict[str, Any]:
        task = self.subject
        return {"every": task.interval and task.interval.schedule.run_every, "enabled": task.enabled}

    def carry_out(self, **given: Any) -> HttpResponse:
        task, seconds = self.subject, given["every"].total_seconds()
        if not seconds.is_integer():
            raise Invalid("every: give a whole number of seconds.")
        every = {"every": int(seconds), "period": IntervalSchedule.SECONDS}
        with writing() as ledger:
            task.interval = IntervalSchedule.objects.filter(**every).first() or IntervalSchedule.objects.create(**every)
            task.crontab = task.solar = task.clocked = None
            task.enabled = given["enabled"]
            task.save()
            ledger.record(
                self.party, "schedule.changed", {"task": task.name, "seconds": int(seconds), "enabled": task.enabled}
            )
        return self.done("Changed the schedule.")


class Schedule(Page):
    empty = "Beat adds its tasks when it first starts."
    ordering = ("name",)
    list_display = ("job", "standing", "every")
    facts = ("what_it_does", "standing", "every")
    acts = (Reschedule,)

    def get_queryset(self, request: HttpRequest) -> QuerySet[PeriodicTask]:
        return super().get_queryset(request).select_related("interval")

    def heading(self, row: PeriodicTask) -> str:
        return cells.words(row.name.removeprefix("qhorus."))

    @admin.display(description="task")
    def job(self, row: PeriodicTask) -> str:
        return cells.headline(links.page(PeriodicTask, row.pk), self.heading(row), row.description)

    def what_it_does(self, row: PeriodicTask) -> str:
        return row.description

    @admin.display(description="status")
    def standing(self, row: PeriodicTask) -> str:
        return cells.badge("On", "good") if row.enabled else cells.badge("Off", "alarm")

    def every(self, row: PeriodicTask) -> str:
        return cells.span(row.interval.schedule.run_every) if row.interval else str(row.scheduler)
