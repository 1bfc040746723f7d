"""Figures draw the result's numbers, and can be read."""

from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from matplotlib import pyplot as plt
from matplotlib.colors import to_hex
from support.problems import DISAGREE

import allfolds as af
from allfolds.plots.names import shortened

LONG = "a model with a name that is much too long, variant {:02}, and that goes on and on after it"


@pytest.fixture(scope="module")
def many():
    y = np.random.default_rng(1).normal(0.8, 1, 40)
    # A fixed mean leads until the others have learnt a better one.
    means = {LONG.format(i): af.NormalMean(1, 0, 2 + i) for i in range(11)}
    means[LONG.format(11)] = af.Normal(0.3, 1)
    return af.compare(means, y)


def longest_line(ax):
    return max(ax.lines, key=lambda line: len(line.get_xdata()))


def test_the_signature_draws_the_numbers_on_the_axes_given():
    result, (figure, ax) = af.compare(*DISAGREE), plt.subplots()
    pair = result.difference()
    assert result.plot(ax=ax) is ax
    loo, total = (longest_line(each).get_ydata() for each in figure.axes)
    assert loo[-1] == pytest.approx(pair.elpd_loo.value)
    assert total[[0, -1]] == pytest.approx([pair.scores[0], pair.log_bayes_factor.value])
    band = ax.collections[0].get_paths()[0].vertices
    for k in (1, pair.d):
        edges = band[band[:, 0] == k, 1]
        assert [edges.min(), edges.max()] == pytest.approx([k * x[k - 1] for x in pair.interval])
    bars = [tuple(line.get_ydata()) for line in figure.axes[1].lines]
    assert tuple(pair.log_bayes_factor_interval) in bars


@pytest.mark.parametrize("plot", ["plot", "plot_curves", "plot_leaders", "plot_pointwise"])
def test_nothing_is_clipped_or_covered(many, plot):
    figure = getattr(many, plot)().figure
    figure.canvas.draw()
    drawn, page = figure.get_tightbbox(), figure.bbox_inches.padded(0.01)
    assert page.contains(*drawn.min)
    assert page.contains(*drawn.max)
    (legend,) = filter(None, (ax.get_legend() for ax in figure.axes))
    parts = [legend, *figure.axes, figure.axes[-1].xaxis.label]
    assert not any(
        a.get_window_extent().overlaps(b.get_window_extent()) for a, b in combinations(parts, 2)
    )


def test_rivals_differ_in_colour_and_label_and_the_pair_keeps_its_colours(many):
    ax = many.plot_curves(hypotheses=many.names)
    colours = dict(zip(many.names, (to_hex(line.get_color()) for line in ax.lines), strict=True))
    labels = {text.get_text() for text in ax.get_legend().get_texts()}
    assert len(set(colours.values())) == len(labels) == 12
    pair = many.difference()
    sides = {text.get_text()[0]: to_hex(text.get_color()) for text in many.plot().texts}
    assert (sides["↑"], sides["↓"]) == (colours[pair.hypothesis], colours[pair.reference])


def test_one_solid_bar_names_the_leader_at_each_size(many):
    assert len(set(many.leaders)) > 1
    chosen = many.leaders[-1]
    ax = many.plot_leaders(hypotheses=[chosen])
    bars = [path for each in ax.collections if each.get_alpha() == 1 for path in each.get_paths()]
    for k, leader in enumerate(many.leaders, 1):
        rows = [row for row in (0, 1) if any(bar.contains_point((k, row)) for bar in bars)]
        assert rows == [0 if leader == chosen else 1]


def test_inclusion_has_a_bar_for_each_term(many):
    frame = pd.DataFrame(np.random.default_rng(1).normal(size=(8, 3)), columns=["y", "a", "b"])
    base = af.LinearRegression("1", prior_sd=1, noise_sd=1)
    result = af.compare({"m": af.subsets_of(base, ["a", "b"])}, frame, "y")
    ax = result.plot_inclusion()
    drawn = zip(ax.get_yticklabels(), ax.patches, strict=True)
    expected = result.inclusion.set_index("term")["inclusion_probability"].to_dict()
    assert {label.get_text(): bar.get_width() for label, bar in drawn} == expected
    assert ax.collections[0].get_offsets()[:, 0].tolist() == [0.5, 0.5]
    with pytest.raises(af.InputError, match="subsets_of"):
        many.plot_inclusion()


def test_shortened_names_show_where_they_differ():
    labels = shortened([LONG.format(i) for i in (1, 2, 12)], 30)
    assert all(n in label for n, label in zip(("01", "02", "12"), labels, strict=True))
    assert max(map(len, labels)) == 30
    assert len(set(shortened(["a\tb", "a\nb", "a b"]))) == 3
