import os
import signal
from dataclasses import dataclass
from pathlib import Path

import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

import seqrec
from seqrec import FastTextSeq, Popular, Repeat, SeqrecError, run_study
from seqrec.sequences.fasttext.ngrams import NGrams
from seqrec.study import by_model, cache, summarize_study

ALL = ["I", "II", "III", "IV", "V"]


@pytest.fixture(scope="module")
def sequences():
    return seqrec.sessionize(seqrec.simulate(users=150), min_length=2)


@dataclass(eq=False)
class Logged(Repeat):
    """Notes each fit and each ranking in a file, and fails while the file ``stop`` exists."""

    folder: Path = Path()

    def note(self, what):
        with (self.folder / "calls").open("a") as file:
            print(what, file=file)

    def _fit(self):
        self.note("fit")

    def _rank(self, histories, k):
        if (self.folder / "stop").exists() and calls(self.folder).count("rank") == 2:
            raise KeyboardInterrupt
        self.note("rank")
        return super()._rank(histories, k)


def calls(folder):
    return (folder / "calls").read_text().split()


@pytest.mark.parametrize("strict", [False, True])
@pytest.mark.parametrize("fit_on", ["corpus", "known"])
def test_a_study_equals_the_plain_loop(sequences, strict, fit_on):
    model, options = FastTextSeq(dim=16), {"k": 3, "variants": ["L", "bleu"]}
    scores, lists = run_study(
        *(sequences, {"ours": model}, ALL, ["mean", "best"]),
        **options | {"strict": strict, "fit_on": fit_on, "with_lists": True, "shard_size": 60},
    )
    assert not hasattr(model, "corpus_")
    for configuration in ALL:
        task = seqrec.split(sequences, strict).task(configuration)
        users = task.truth["user_id"].unique()
        recs = FastTextSeq(dim=16).fit(getattr(task, fit_on)).recommend(task.history, 3, users)
        listed = lists[(lists["configuration"] == configuration) & (lists["match"] == "best")]
        assert_frame_equal(listed[recs.columns].reset_index(drop=True), recs)
        for match in "mean", "best":
            found = by_model(scores, configuration=configuration, match=match)["ours"]
            assert_frame_equal(found, seqrec.evaluate(recs, task.truth, match, **options))


@pytest.mark.parametrize("shard_size", [1, 1_000])
def test_newcomers_get_popular_lists_or_score_zero(shard_size):
    rows = [("old", 0), ("old", 1), ("old", 2), ("new", 3)]
    table = pd.DataFrame(rows, columns=["user_id", "start"]).assign(sequence=[("a", "b")] * 4)
    for newcomers, expected in ("popular", 1), ("none", 0):
        options = {"k": 1, "newcomers": newcomers, "shard_size": shard_size}
        scores = run_study(table, {"popular": Popular()}, "I", **options)
        assert scores.set_index("user_id")["rougeL_f"].to_dict() == {"old": 1, "new": expected}


def test_fits_and_ngram_tables_are_shared(sequences, tmp_path, monkeypatch):
    count, tables = NGrams._count, []
    monkeypatch.setattr(NGrams, "_count", lambda *args: tables.append(1) or count(*args))
    models = {"logged": Logged(tmp_path)} | {dim: FastTextSeq(dim=dim) for dim in (4, 8)}
    run_study(sequences, models, ALL, ["mean", "best"], fit_on="corpus")
    assert calls(tmp_path) == ["fit"] + ["rank"] * 5
    assert len(tables) == 1


@pytest.mark.parametrize(("aims", "asked"), [(True, ["mean", "best", "mean"]), (False, ["exact"])])
def test_only_a_model_that_aims_at_a_match_is_given_each(sequences, tmp_path, aims, asked):
    @dataclass(eq=False)
    class Matching(Logged):
        aims_at_match = aims
        match: str = "exact"

        def _rank(self, histories, k):
            self.note(self.match)
            return Repeat._rank(self, histories, k)

    scores = run_study(sequences, {"mine": Matching(tmp_path)}, matches=["mean", "best", "paper"])
    assert calls(tmp_path) == ["fit", *asked]
    assert summarize_study(scores)["match"].tolist() == ["mean", "best", "paper"]


def test_an_interrupted_study_resumes(sequences, tmp_path):
    def study(**options):
        models = {"logged": Logged(tmp_path)}
        return run_study(sequences, models, ALL, fit_on="corpus", with_lists=True, **options)

    (tmp_path / "stop").touch()
    with pytest.raises(KeyboardInterrupt):
        study(cache=tmp_path / "cache")
    (tmp_path / "stop").unlink()
    study(cache=tmp_path / "cache")
    assert calls(tmp_path).count("rank") == 5
    cached = study(cache=tmp_path / "cache")
    assert len(calls(tmp_path)) == 7
    next((tmp_path / "cache").iterdir()).write_bytes(b"PK cut short")
    study(cache=tmp_path / "cache")
    assert calls(tmp_path).count("rank") == 6
    for ours, fresh in zip(cached, study(), strict=True):
        assert_frame_equal(ours, fresh)


def test_dask_equals_the_local_run_though_a_worker_is_killed(sequences, tmp_path, monkeypatch):
    from distributed import Client, LocalCluster

    class Fatal(Repeat):
        """Kills the worker process that makes its third ranking. Being local, it travels whole."""

        def _rank(self, histories, k):
            with (tmp_path / "pids").open("a") as file:
                print(os.getpid(), file=file)
            if len((tmp_path / "pids").read_text().split()) >= 3 and not killed.exists():
                killed.write_text(str(os.getpid()))
                os.kill(os.getpid(), signal.SIGKILL)
            return super()._rank(histories, k)

    killed = tmp_path / "killed"
    (tmp_path / "mine.py").write_text("import seqrec\nclass Mine(seqrec.Random): pass\n")
    models = {"random": seqrec.Random(seed=1), "file": f"{tmp_path / 'mine.py'}:Mine"}
    options = {"configurations": ["I", "II"], "shard_size": 30, "with_lists": True}
    local = run_study(sequences, {"fatal": Repeat()} | models, **options)
    quiet = {"dashboard_address": None, "scheduler_kwargs": {"dashboard_address": "127.0.0.1:0"}}
    with (
        LocalCluster(n_workers=2, threads_per_worker=1, host="127.0.0.1", **quiet) as cluster,
        Client(cluster) as client,
    ):
        spread = run_study(sequences, {"fatal": Fatal()} | models, client=client, **options)
        address, folder = cluster.scheduler_address, tmp_path / "cache"
        by_address = run_study(sequences, models, client=address, cache=folder, **options)
        monkeypatch.setattr(cache, "SOURCE", "edited")
        with pytest.raises(SeqrecError, match="another version"):
            run_study(sequences, models, client=client)
    pids = set((tmp_path / "pids").read_text().split())
    assert killed.read_text() in pids and len(pids) > 1 and str(os.getpid()) not in pids
    for ours, theirs in zip(local, spread, strict=True):
        assert_frame_equal(ours, theirs, check_exact=True)
    assert_frame_equal(run_study(sequences, models, **options)[0], by_address[0], check_exact=True)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"configurations": ["VI"]}, "unknown configuration"),
        ({"matches": []}, "unknown match"),
        ({"fit_on": "truth"}, "unknown fit_on"),
        ({"models": {"class": Popular}}, "sequence models"),
        ({"models": {}}, "sequence models"),
        ({"models": ["random"], "task": "next"}, "takes no start"),
        ({"models": {"own": seqrec.actions.OwnItems("buy")}}, "name the target"),
        ({"task": "trip", "strict": True}, "strict does not apply"),
        ({"task": "next", "target": "buy"}, "give no target"),
        ({"seeds": [-1]}, "seed must be"),
        ({"cache": __file__}, "must be a folder"),
    ],
)
def test_bad_arguments_are_explained(sequences, options, message):
    with pytest.raises(SeqrecError, match=message):
        run_study(sequences, **{"models": {"popular": Popular()}} | options)
