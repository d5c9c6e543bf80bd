"""Sentences with results in them: the template is Markdown, and every value stays plain text."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from inspect import cleandoc
from numbers import Integral, Real
from string import Formatter
from typing import Any, Protocol, runtime_checkable

import numpy as np
import pandas as pd

from seqrec.words import words

# What some Markdown would act on. It becomes a character reference, which all of them read alike;
# a backslash would not do, as Jupyter takes "\(" for the start of a formula.
_MARKUP = re.compile(
    r"""[\\`*\[\]{}<>&\#|~$@]
    | (?<![^\W_])_ | _(?![^\W_])  # an underscore, except inside a word
    | :(?=//) | (?<=www)\.        # an address, which would become a link
    | ^[-+=:%(](?!\d) | (?<=\d)[.)](?=\ |$)  # the mark of a list, a rule or a MyST block
    """,
    re.VERBOSE,
)
#: MathJax 2 and 3 leave the text inside these classes alone.
NO_MATHS = "tex2jax_ignore mathjax_ignore"


@dataclass(frozen=True, repr=False)
class Prose:
    """Markdown for the page, with a plain twin for terminals and for lists of what moved."""

    markdown: str
    text: str

    def __repr__(self) -> str:
        return self.text

    def _repr_markdown_(self) -> str:
        return self.markdown


@dataclass(frozen=True, repr=False)
class Sentences(Prose):
    """Sentences that run on, unless a template asks for ``{them:points}``."""

    each: tuple[Prose, ...]

    def points(self) -> Prose:
        """A list with a point for each, where there are several."""
        if len(self.each) < 2:
            return self
        lines = [f"- {' '.join(sentence.markdown.split())}" for sentence in self.each]
        return Prose("\n".join(["\n", *lines, "\n"]), self.text)


@runtime_checkable
class Worded(Protocol):
    """A result that can put itself into words."""

    def prose(self, spec: str = "") -> Prose: ...


def phrase(template: str, /, **values: Any) -> Prose:
    """Fill a Markdown template as ``str.format`` does. :mod:`seqrec.book.page` lists the formats.

    >>> phrase("{best!c:name} is *first* on {sets:name}.", best="popular", sets=["rome", "pisa"])
    The popular list is *first* on Rome and Pisa.
    >>> phrase("{place} has {share:.0%}.", place="*Tea*", share=0.251).markdown
    '&#42;Tea&#42; has 25%.'
    """
    formatter, parts = Formatter(), []
    for literal, field, spec, conversion in formatter.parse(cleandoc(template)):
        parts.append(Prose(literal, literal))
        if field is not None:
            value = _worded(formatter.get_field(field, (), values)[0], spec or "")
            parts.append(_capitalized(value) if conversion == "c" else value)
    return _joined(parts)


def on_each(found: Mapping[str, Any], spec: str = "") -> Sentences:
    """A sentence for each data set, from its clause: a duel, a phrase or plain text.

    >>> on_each({"rome": "it holds", "pisa": "it fails"})
    On Rome, it holds. On Pisa, it fails.
    >>> print(phrase("So:{it:points}That is all.", it=_).markdown)
    So:
    <BLANKLINE>
    - On Rome, it holds.
    - On Pisa, it fails.
    <BLANKLINE>
    That is all.
    """
    clauses = {data: _worded(each, spec) for data, each in found.items()}
    sentences = [phrase("On {data:name}, {it}.", data=data, it=it) for data, it in clauses.items()]
    run_on = _joined(sentences, " ")
    return Sentences(run_on.markdown, run_on.text, tuple(sentences))


def count(number: int, noun: str, plural: str = "") -> str:
    """A number with its noun.

    >>> count(1, "user"), count(1200, "user"), count(2, "city", "cities")
    ('1 user', '1,200 users', '2 cities')
    """
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def plain(value: Any, places: int | None = None) -> str:
    """A value as text. A float gets so many decimal places, or else three significant digits."""
    if isinstance(value, tuple | list):
        return " → ".join(map(str, value))
    if pd.isna(value):
        return "–"
    if isinstance(value, bool | np.bool_):
        return "yes" if value else "no"
    if isinstance(value, Integral):
        return f"{value:,}"
    if isinstance(value, Real):
        return f"{value:z,.{decimals(float(value)) if places is None else places}f}"
    return str(value)


def decimals(number: float) -> int:
    """The decimal places that show three significant digits."""
    exponent = int(f"{number:.2e}".partition("e")[2] or 0)  # infinity and NaN have none
    return max(0, 2 - exponent)


def _capitalized(prose: Prose) -> Prose:
    return Prose(*(text[:1].upper() + text[1:] for text in (prose.markdown, prose.text)))


def fenced(code: str, language: str) -> Prose:
    """A block of code, in a fence longer than any run of backticks that it holds."""
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", code))])
    return Prose(f"{fence}{language}\n{code}\n{fence}", code)


def _worded(value: Any, spec: str) -> Prose:
    if isinstance(value, Sentences) and spec == "points":
        return value.points()
    if isinstance(value, Prose):
        return value
    if isinstance(value, Worded):
        return value.prose(spec)
    if isinstance(value, list | pd.Index):
        return _listed([_worded(each, spec) for each in value])
    if spec == "name":
        return _literal(words(value))
    if spec == "code":
        return _code(str(value))
    return _literal(format(value, spec) if spec else plain(value))


def _listed(parts: list[Prose]) -> Prose:
    """Such as "a, b and c"."""
    if not parts:
        return Prose("none", "none")
    comma, conjunction = Prose(", ", ", "), Prose(" and ", " and ")
    pieces = [parts[0]]
    for position, part in enumerate(parts[1:], start=2):
        pieces += [conjunction if position == len(parts) else comma, part]
    return _joined(pieces)


def _joined(parts: list[Prose], joint: str = "") -> Prose:
    markdown, text = [part.markdown for part in parts], [part.text for part in parts]
    return Prose(joint.join(markdown), joint.join(text))


def _literal(text: str) -> Prose:
    text = " ".join(text.split())
    markdown = _MARKUP.sub(lambda sign: f"&#{ord(sign[0])};", text)
    # MathJax reads the finished page, but never across the edge of an element.
    markdown = re.sub("&#(36|92);", rf'<span class="{NO_MATHS}">\g<0></span>', markdown)
    return Prose(markdown, text)


def _code(text: str) -> Prose:
    if re.search(r"[`|$\n]", text):  # these would end the span or a table's cell, or start maths
        return Prose(f"<code>{_literal(text).markdown}</code>", text)
    return Prose(f"`{text}`", text)
