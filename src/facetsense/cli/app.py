"""The tree of commands."""

from cyclopts import App, Parameter

import facetsense
from facetsense.cli import demo, facets, models, senses, words

app = App(
    name="facetsense",
    help="Take meaning apart: the facets of your items and the senses of your words.",
    help_format="plaintext",
    version=lambda: facetsense.__version__,
    default_parameter=Parameter(negative=()),
    suppress_keyboard_interrupt=False,
)
for command in (demo.demo, facets.app, words.app, senses.app, models.show, models.export):
    app.command(command)
