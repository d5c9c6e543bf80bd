"""Values that a chapter stores unseen among its outputs, in the format of myst-nb's glue.

``myst_nb.glue`` writes the same, but importing it would add seconds to every chapter's kernel.
"""

from ast import literal_eval
from collections.abc import Iterable, Mapping
from typing import Any

from IPython.display import display

RESULT = "result:"  #: what the key of a headline result starts with
SPREAD = "spread:"  #: the key under which a chapter says how far its results may move
_UNSEEN = "application/papermill.record/"  # no front end shows a MIME type that starts so


def store(key: str, text: str, html: str = "") -> None:
    forms = {"text/plain": repr(text)}  # a page reads it as a literal, so 0.50 would become 0.5
    if html:
        forms["text/html"] = html
    data = {_UNSEEN + mime: content for mime, content in forms.items()}
    display(data, raw=True, metadata={"scrapbook": {"name": key, "mime_prefix": _UNSEEN}})


def stored(outputs: Iterable[Mapping[str, Any]]) -> dict[str, str]:
    """The plain text of each value that these outputs hold, by its key."""
    return {
        output["metadata"]["scrapbook"]["name"]: literal_eval(
            output["data"][_UNSEEN + "text/plain"]
        )
        for output in outputs
        if _UNSEEN + "text/plain" in output.get("data", {})
    }
