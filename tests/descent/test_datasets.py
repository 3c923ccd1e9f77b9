import numpy as np
import pytest
from scipy import stats

from marginbook import descent
from marginbook.descent import datasets

MAKERS = [datasets.arcs, datasets.xor, datasets.rings, datasets.moons]


def spans(values, low, high):
    """Whether the values fill [low, high], to 3% of its length, and stay inside."""
    gaps = np.array([values.min() - low, high - values.max()])
    return bool(np.all((gaps > -1e-12) & (gaps < 0.03 * (high - low))))


@pytest.mark.parametrize("make", MAKERS)
class TestEachDataSet:
    @pytest.mark.parametrize("bias", [0, 0.3, 0.9])
    def test_balanced_and_in_the_unit_ball(self, make, bias):
        X, y = make(4000, bias=bias)
        assert X.shape == (4000, 3 if bias else 2)
        assert 0.98 < np.linalg.norm(X, axis=1).max() <= 1
        assert set(y) == {-1, 1}
        assert y[:8].sum() == y.sum() == 0
        assert np.allclose(X[:, 2:], bias)

    def test_seeded(self, make):
        first, again, other = (make(50, iid=True, seed=seed)[0] for seed in (1, 1, 2))
        assert np.array_equal(first, again)
        assert not np.array_equal(first, other)

    def test_noise_and_independent_rows(self, make):
        (X, y), (same, noisy) = make(20_000, iid=True), make(20_000, iid=True, label_noise=0.1)
        assert np.array_equal(X, same)
        assert np.mean(y != noisy) == pytest.approx(0.1, abs=5 * 0.3 / 20_000**0.5)
        assert np.mean(y[1:] == y[:-1]) == pytest.approx(0.5, abs=5 * 0.5 / 20_000**0.5)

    @pytest.mark.parametrize("bad", [{"n": 0}, {"bias": 1}, {"label_noise": 0.6}, {"seed": -1}])
    def test_bad_input(self, make, bad):
        with pytest.raises(ValueError, match=next(iter(bad))):
            make(**{"n": 4} | bad)


def test_arcs():
    X, y = datasets.arcs(2000, half_angle=40)
    assert np.linalg.norm(X, axis=1) == pytest.approx(1)
    assert spans(np.angle(y * (X @ [1, 1j]), deg=True), -40, 40)


def test_xor():
    X, y = datasets.xor()
    assert X.tolist() == [[1, 0], [0, 1], [-1, 0], [0, -1]]
    assert y.tolist() == [1, -1, 1, -1]
    offsets = datasets.xor(8000, spread=0.2)[0] - 0.8 * np.tile(X, (2000, 1))
    areas = (offsets**2).sum(axis=1) / 0.2**2
    assert spans(areas, 0, 1)
    assert areas.mean() == pytest.approx(0.5, abs=5 / (12 * 8000) ** 0.5)
    assert np.abs(offsets.mean(axis=0)).max() < 5 * 0.1 / 8000**0.5


def test_rings():
    X, y = datasets.rings(2000, inner=0.4, thickness=0.25, bias=0)
    radius = np.linalg.norm(X, axis=1)
    assert spans(radius[y > 0], 0.75, 1)
    assert spans(radius[y < 0], 0.3, 0.4)
    X, _ = datasets.rings(50_000, bias=0)
    angle = np.angle(X @ [1, 1j])
    assert stats.kstest(angle, stats.uniform(-np.pi, 2 * np.pi).cdf).pvalue > 1e-6


def test_moons():
    X, y = datasets.moons(2000, spread=0, bias=0)
    unit = y * (X @ [1, 1j]) * abs(1.5 + 0.25j) + (0.5 + 0.25j)
    assert np.abs(unit) == pytest.approx(1)
    assert spans(np.angle(unit), 0, np.pi)
    X, y = datasets.moons(8000, spread=0.2, bias=0)
    assert spans(np.abs(y * (X @ [1, 1j]) * (abs(1.5 + 0.25j) + 0.2) + (0.5 + 0.25j)), 0.8, 1.2)


def test_digits():
    X, y = datasets.digits(0, 1, bias=0.2)
    assert X.shape == (360, 65)
    assert (y > 0).sum() == 178
    assert np.linalg.norm(X, axis=1) == pytest.approx(1)
    assert X.min() < 0
    assert descent.certify_margin(X, y, tolerance=1).lower > 0.1
    for pair in [(3, 3), (3, 10)]:
        with pytest.raises(ValueError, match="different digits"):
            datasets.digits(*pair)
