import matplotlib as mpl
import pandas as pd
import pytest

from seqrec import plots
from seqrec.plots.style import MODEL_COLORS

TABLE = pd.DataFrame(
    {
        "model": ["popular", "popular", r"$\nonsense$ 東京", r"$\nonsense$ 東京"],
        "size": [1, 100, 1, 100],
        "mean": [0.1, 0.2, 0.3, 0.4],
    }
).eval("low = mean - 0.05\nhigh = mean + 0.05")


def test_dots_stand_at_the_means_in_the_models_colours():
    figure = plots.dots(TABLE.set_index("model"), panel="size", xlabel="F", alt="Dots.")
    assert [ax.get_title("left") for ax in figure.axes] == ["1", "100"]
    interval, dot = figure.axes[1].lines[:2]
    assert list(interval.get_xdata()) == pytest.approx([0.15, 0.25])
    assert (dot.get_xdata(), dot.get_color()) == ([0.2], MODEL_COLORS["popular"])


@pytest.mark.filterwarnings("error", "default::ResourceWarning")  # any test can leave garbage
def test_names_stay_text_and_the_style_stays_ours():
    before = dict(mpl.rcParams)
    figure = plots.curves(TABLE, x="size", hue="model", log_x=True, xlabel="x", ylabel="y", alt="A")
    data, metadata = figure._repr_mimebundle_()
    assert data["text/plain"] == metadata["image/png"]["alt"] == "A"
    assert figure.legends[0].texts[1].get_text() == r"$\nonsense$ 東京"
    assert [label.get_text() for label in figure.axes[0].get_xticklabels()] == ["1", "100"]
    assert dict(mpl.rcParams) == before
