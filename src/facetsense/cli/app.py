"""The tree of commands."""

from cyclopts import App, Parameter

import facetsense
from facetsense.cli import demo, facet_values, facets, models, senses, words

app = App(
    name="facetsense",
    help="Take meaning apart: the facets of your items and the senses of your words.",
    help_format="plaintext",
    version=lambda: facetsense.__version__,
    default_parameter=Parameter(negative=()),
    suppress_keyboard_interrupt=False,
)
facets.app.command(facet_values.tag)
facets.app.command(facet_values.schema)
facets.app.command(facet_values.revise)
facets.app.command(facet_values.add)
groups = facets.app, words.app, senses.app
for command in (demo.demo, *groups, models.show, models.export, models.explore):
    app.command(command)
