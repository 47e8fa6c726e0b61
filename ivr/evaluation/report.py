"""A study as files: a page that needs no other, its figures as JSON, and its trials as CSV."""

import io
from operator import attrgetter

import msgspec

from voiceline.ivr.evaluation.bootstrap import RESAMPLES
from voiceline.ivr.evaluation.figures import tally
from voiceline.ivr.evaluation.pages import pages
from voiceline.ivr.evaluation.plots import det_plot, score_plot
from voiceline.ivr.evaluation.study import Study
from voiceline.ivr.lists import write_list

COLUMNS = "customer", "speaker", "take", "score", "decision", "reason", "final"


def as_html(study: Study) -> str:
    page = pages()
    page.filters |= {"percent": percent, "tally": tally}
    page.globals |= {"det_plot": det_plot, "score_plot": score_plot, "resamples": RESAMPLES}
    return page.get_template("report.html").render(vars(study))


def as_json(study: Study) -> str:
    protocol = {name: value for name, value in vars(study.protocol).items() if name != "method"}
    results = [result.figures for result in study.results]
    document = vars(study) | {"protocol": protocol, "results": results}
    return msgspec.json.format(msgspec.json.encode(document)).decode() + "\n"


def as_csv(study: Study) -> str:
    rows = (
        (result.figures.engine, result.figures.method, *attrgetter(*COLUMNS)(trial))
        for result in study.results
        for trial in result.trials
    )
    write_list(text := io.StringIO(), ("engine", "method", *COLUMNS), rows)
    return text.getvalue()


def percent(rate: float) -> str:
    return f"{100 * rate:.{2 if 0 < rate < 0.01 else 1}f}"
