"""Pages that need no other file."""

import base64
from pathlib import Path

import jinja2


def pages() -> jinja2.Environment:
    """The templates in this folder. The filter `inline` makes an address of an SVG's bytes."""
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["inline"] = _inline
    return environment


def _inline(svg: bytes) -> str:
    return f"data:image/svg+xml;base64,{base64.b64encode(svg).decode()}"
