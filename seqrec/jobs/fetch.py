"""``seqrec fetch``."""

from seqrec import data


def fetch(names: list[str]) -> None:
    print(*data.fetch(*names), sep="\n")
