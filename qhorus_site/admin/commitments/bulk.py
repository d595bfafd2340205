"""One act on many commitments. It works on exactly those that its page counted, as they stood then."""

from collections import defaultdict
from typing import TYPE_CHECKING

from django.contrib import messages
from django.core.exceptions import PermissionDenied
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.template.defaultfilters import pluralize

from commitments.models import Commitment
from messaging.db.threads import DATABASE_AWAY
from messaging.refusals import Refusal
from messaging.sight import Sight
from qhorus_site.admin import outage
from qhorus_site.admin.commitments.acts import ACTS, StaffAct
from qhorus_site.admin.kit import links
from qhorus_site.admin.kit.fields import for_people
from qhorus_site.admin.kit.pages import id_in

if TYPE_CHECKING:
    from qhorus_site.admin.commitments.page import Commitments

MOST = 100_000
SAMPLE = 5


def view(page: "Commitments", request: HttpRequest, name: str) -> HttpResponse:
    if not page.has_change_permission(request):
        raise PermissionDenied
    if (act := next((act for act in ACTS if act.name == name), None)) is None:
        raise Http404("There is no such act.")
    back = f"{links.rows(Commitment)}?{request.GET.urlencode()}"
    if "ids" in request.POST:
        form, ids = act(request, data=request.POST), _ids(request.POST["ids"].split())
        if form.is_valid() and _carry_out(form, ids):
            return redirect(back)
    else:
        form = act(request)
        form.initial["seen"] = Sight.of().seq
        rows = page.get_changelist_instance(request).queryset.filter(act.eligible)
        if ticked := _ids(request.POST.getlist("tick")):
            rows = rows.filter(id__in=ticked)
        # Oldest first, so that reassigned work keeps its order.
        ids = sorted(rows.order_by().values_list("id", flat=True)[: MOST + 1])
        if not 0 < len(ids) <= MOST:
            too_many = f"One act works on at most {MOST:,} commitments. Narrow the filter."
            messages.warning(request, too_many if ids else f"None of those commitments can be {act.past.lower()}.")
            return redirect(back)
    sample = list(Commitment.objects.filter(id__in=ids[:SAMPLE]).order_by("id"))
    form.consider(sample)
    return page.render(
        request,
        "qhorus/bulk.html",
        f"{act.label} {len(ids):,} commitment{pluralize(len(ids))}",
        form=form,
        ids=" ".join(map(str, ids)),
        sample=sample,
        more=max(0, len(ids) - SAMPLE),
        back=back,
    )


def _ids(words: list[str]) -> list[int]:
    return list(dict.fromkeys(filter(None, map(id_in, words[:MOST]))))


def _carry_out(form: StaffAct, ids: list[int]) -> bool:
    """Says what became of them all. If nothing was done, the form keeps what was typed and holds the reasons."""
    results, refused = [], defaultdict(list)
    try:
        for _, result in form.carry_out_on(ids):
            if isinstance(result, Refusal):
                refused[result.code].append(for_people(result.detail))
            elif isinstance(result, Exception):
                raise result
            else:
                results.append(result)
    except DATABASE_AWAY as error:
        refused["unavailable"] = [outage.refusal(error).detail] * (
            len(ids) - len(results) - sum(map(len, refused.values()))
        )
    if done := len(results):
        messages.success(form.request, f"{form.past} {done:,} commitment{pluralize(done)}. The parties have been told.")
        form.warn_of(results)
    for details in refused.values():
        note = " ".join([f"Left alone: {len(details):,}.", *list(dict.fromkeys(details))[:SAMPLE]])
        messages.warning(form.request, note) if done else form.add_error(None, note)
    return bool(done)
