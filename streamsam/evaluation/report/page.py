"""One self-contained HTML page for a result."""

import base64
import json
from importlib.resources import files

import jinja2

from streamsam.evaluation.report.plots import plots
from streamsam.evaluation.report.tables import PROVES_NOTHING, heading, sample_sentence, tables
from streamsam.evaluation.report.verdict_rules import Row


def as_html(result: Row) -> str:
    environment = jinja2.Environment(autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True)
    environment.filters["base64"] = lambda data: base64.b64encode(data).decode()
    template = environment.from_string(files(__package__).joinpath("page.html").read_text("utf-8"))
    details = {name: result[name] for name in ("treatment", "options", "hardware", "versions")}
    return template.render(
        heading=heading(result),
        sample=sample_sentence(result),
        notes=result["notes"],
        tables=tables(result),
        plots=plots(result),
        details={name: json.dumps(values, ensure_ascii=False) for name, values in details.items()},
        proves_nothing=PROVES_NOTHING,
    )
