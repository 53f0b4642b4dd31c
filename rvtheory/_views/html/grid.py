"""A grid's results in the report."""

from rvtheory._model.result import Result
from rvtheory._views import wording
from rvtheory._views.grid import Grid, measured
from rvtheory._views.html.markup import Html, tag
from rvtheory._views.html.tables import badge


def grid_table(grid: Grid) -> Html:
    def cell(heading: str, result: Result | None) -> Html:
        if result is None:
            return tag("td")
        verdict = badge(wording.verdict_text(result))
        return tag("td.name", verdict, " ", tag("span.dim", measured(result)), data_label=heading)

    head = tag("tr", tag("th", ", ".join(grid.down)), (tag("th.name", heading) for heading in grid.columns))
    bodies = (
        tag("tbody", tag("tr", tag("th", ", ".join(labels), scope="row"), map(cell, grid.columns, row)))
        for labels, row in grid.rows.items()
    )
    caption = tag("p.dim", grid.caption)
    return tag("div.scroll", tag("table.verdicts", tag("thead", head), bodies), caption)
