"""Models x tasks x seeds -> one tidy table; the one place that knows about parallel work."""

from seqrec.study.boards import Lead, lead, leaderboard
from seqrec.study.comparison import Comparison, compare_actions
from seqrec.study.controls import growing_histories, shuffled
from seqrec.study.entrants import usual_models
from seqrec.study.export import export_task
from seqrec.study.paste import write_table
from seqrec.study.run import run_study
from seqrec.study.tables import by_model, summarize_study
from seqrec.study.trials import load_actions

__all__ = [
    "Comparison",
    "Lead",
    "by_model",
    "compare_actions",
    "export_task",
    "growing_histories",
    "lead",
    "leaderboard",
    "load_actions",
    "run_study",
    "shuffled",
    "summarize_study",
    "usual_models",
    "write_table",
]
