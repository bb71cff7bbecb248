"""The offline page: one HTML file that holds a model's data, our script and our styles."""

import base64
import hashlib
import json
from importlib.resources import files
from typing import TYPE_CHECKING

from facetsense.errors import InputError
from facetsense.explorer.content import facets_content, senses_content
from facetsense.formats.files import PathLike, check_output, write_bytes

if TYPE_CHECKING:
    from facetsense.facets.estimator import ConceptualSpace
    from facetsense.senses.estimator import SenseEmbeddings

_SCRIPTS = {
    "facets": ("page.js", "queries.js", "map.js", "facets.js"),
    "senses": ("page.js", "senses.js"),
}


def explore(
    model: "ConceptualSpace | SenseEmbeddings", path: PathLike, title: str = "facetsense"
) -> None:
    """Write one HTML page on which to explore a model. It makes no network request.

    Parameters
    ----------
    model : ConceptualSpace or SenseEmbeddings
        A fitted one. The page of a senses model holds its examples.
    path : str or Path
    title : str, default="facetsense"

    Raises
    ------
    FacetsenseError
        If the model is of another kind, or the file cannot be written or is one that it read.
    """
    if (kind := getattr(model, "kind", None)) not in _SCRIPTS:
        raise InputError("The explorer shows a facets model or a senses model. Fit one of those.")
    check_output(path, model._files_read)
    content = facets_content(model) if kind == "facets" else senses_content(model)  # type: ignore[arg-type]
    # With no "<" left in it, no text can close the element that holds it.
    data = json.dumps(content | {"title": title}, separators=(",", ":")).replace("<", "\\u003c")
    script, style = "\n".join(map(_asset, _SCRIPTS[kind])), _asset("page.css")
    policy = f"default-src 'none'; script-src {_allowed(script)}; style-src {_allowed(style)}"
    page = _asset("page.html").format(policy=policy, style=style, data=data, script=script)
    with write_bytes(path) as file:
        file.write(page.encode())


def _asset(name: str) -> str:
    return files(__name__).joinpath(name).read_text("utf-8")


def _allowed(source: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()}'"
