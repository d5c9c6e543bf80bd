"""Models x configurations -> a tidy table; the one place that knows about parallel work."""

from seqrec.study.controls import growing_histories, shuffled
from seqrec.study.run import run_study
from seqrec.study.tables import by_model, paper_grid, summarize_study

__all__ = [
    "by_model",
    "growing_histories",
    "paper_grid",
    "run_study",
    "shuffled",
    "summarize_study",
]
