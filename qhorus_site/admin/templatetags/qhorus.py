from typing import Any

from django import template
from django.apps import apps
from django.contrib.admin import SimpleListFilter
from django.contrib.admin.views.main import ChangeList
from django.db.models import Model
from django.db.models.options import Options
from django.utils.html import format_html_join

from messaging.sight import Sight
from qhorus_site.admin import menu
from qhorus_site.admin.kit import cells, counting, links, suggestions, texts

register = template.Library()

for look in (
    cells.badge, cells.commitment, cells.exact, cells.party, cells.since, cells.state, cells.when, cells.words,
    counting.figure, texts.parts, texts.was_cut,
):  # fmt: skip
    register.filter(look.__name__, look)


@register.filter
def page(row: Model) -> str:
    return links.page(row._meta.model, row.pk)


@register.filter
def label(opts: "Options[Any]") -> str:
    return menu.LABELS[opts.label_lower]


@register.filter
def choices(spec: SimpleListFilter, rows: ChangeList) -> list[Any]:
    return list(spec.choices(rows))


@register.filter
def number(value: float) -> str:
    return f"{round(value, 1):,.10g}"


@register.simple_tag
def rows(model: str, **filters: Any) -> str:
    return links.rows(apps.get_model(model), **filters)


@register.inclusion_tag("qhorus/menu.html", takes_context=True)
def main_menu(context: template.Context) -> dict[str, Any]:
    main, more = menu.of(context["request"])
    return {"main": main, "more": more}


@register.simple_tag
def suggestion_lists() -> str:
    return format_html_join(
        "",
        '<datalist id="{}">{}</datalist>',
        (
            (name, format_html_join("", '<option value="{}">', ([value] for value in values)))
            for name, values in suggestions.of(Sight.of().directory).items()
        ),
    )
