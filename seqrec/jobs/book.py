"""``seqrec book`` and ``seqrec run``."""

from pathlib import Path
from typing import Any

from seqrec.core.errors import SeqrecError
from seqrec.core.settings import pairs
from seqrec.jobs.options import check_output, listed

BUILD = Path("_build")


def book(output: Path = BUILD, reproduce: bool = False, **options: Any) -> None:
    from seqrec.book import build  # Jupyter is slow to import

    html, given = output / "html", _given(options)
    if reproduce and "log" in options:
        raise SeqrecError("--reproduce takes no LOG: for one, leave it out or use -p dataset=LOG")
    if reproduce:
        changes = build.reproduce(given, html)
        print(*changes, f"Results that moved by more than 1%: {len(changes) or 'none'}", sep="\n")
    else:
        build.report(given, html)
        print(f"The report: {html / 'notebooks' / build.REPORT}.html")
    print(f"The book:   {html / 'index.html'}")


def run(chapter: str, output: Path | None = None, **options: Any) -> None:
    from seqrec.book import build, chapters

    found, given = chapters.find(chapter), _given(options)
    output = output or BUILD / f"{Path(found).stem}.html"
    values = [str(value) for value in given.values()]  # any may name a file, or a list of files
    check_output(output, [chapter, *values, *listed(",".join(values))])
    build.run_chapter(found, given, output)
    print(f"Wrote {output}")


def _given(options: dict[str, Any]) -> dict[str, Any]:
    """An option of ``book`` or ``run`` is the chapter's parameter of the same name."""
    given = {"dataset" if name == "log" else name: value for name, value in options.items()}
    parameters = pairs(given.pop("parameters", ()))
    return given | parameters
