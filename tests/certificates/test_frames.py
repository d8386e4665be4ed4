"""Data frames, pipelines and backbones by name, in `certify` and the three certifiers."""

import io
from functools import partial

import numpy as np
import pandas as pd
import pytest
import torch
from scipy.stats import beta
from sklearn import preprocessing
from sklearn.datasets import load_digits, load_wine
from sklearn.decomposition import PCA
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from tables import noise, visits
from torch import nn
from torchvision.transforms import ToTensor

from paperlib import InputError, certify, cover_certificate, pick_to_learn, train_certified
from paperlib.certificates.intake import take_in
from paperlib.models import backbones
from paperlib.models.running import as_module
from paperlib.training.networks import seeded

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")


def picked(x, y, **options):
    model = nn.Sequential(nn.LazyBatchNorm1d(), nn.LazyLinear(16), nn.ReLU(), nn.Linear(16, 2))
    return pick_to_learn(model, x, y, steps=100, rounds=5, **options)


certifiers = pytest.mark.parametrize(
    "certifier", [cover_certificate, partial(train_certified, width=256), picked]
)


def mlp(**options):
    return MLPClassifier((32,), learning_rate_init=0.01, random_state=0, **options)


def shop(rows, seed):
    """Text, dates and gaps. The colour and the size settle the label."""
    rng = np.random.default_rng(seed)
    colour, size = rng.choice(["red", "green", "blue"], rows), rng.normal(size=rows)
    table = pd.DataFrame({"colour": colour, "size": size + np.sign(size)})
    table["weight"] = np.where(rng.random(rows) < 0.05, np.nan, rng.normal(50, 1, rows))
    return table, np.where((colour == "red") | (size > 0), "sold", "kept")


@certifiers
@pytest.mark.parametrize("name, step", [("Id", 1), ("n", 1), ("accession", 7)])
def test_a_row_number_in_a_sorted_table_proves_nothing(certifier, name, step):
    table, y = noise()
    result = certifier(table.assign(**{name: step * np.arange(len(y))}), y)
    assert result.bound == certifier(table.to_numpy(), y).bound > 0.5
    assert "Left out as an identifier" in repr(result) and "rows are independent" in repr(result)


@certifiers
def test_a_group_counts_once(certifier):
    table, y = visits(each=12)
    for result in (
        certifier(table, y),
        certifier(table.rename(columns={"patient_id": "w"}), y, group="w"),
    ):
        assert result.bound > 0.5 and result.examples[0] <= 100


@certifiers
def test_text_and_gaps_are_read_alike_in_training_and_afterwards(certifier):
    (table, y), (new, y_new) = shop(1500, 0), shop(2000, 1)
    torch.save(certifier(table.assign(Id=range(1500)), y), file := io.BytesIO())
    result = torch.load(io.BytesIO(file.getvalue()), weights_only=False)
    answers = result.predict(new.iloc[:, ::-1])
    assert (answers != y_new).mean() <= result.bound < 0.2
    assert [result.predict(new[row : row + 1])[0] for row in range(40)] == answers[:40].tolist()
    assert len(result.predict(new.assign(colour="mauve"))) == 2000
    assert result.bound < result.bound_for(lambda _: answers, new) < result.bound + 0.03


def test_the_rows_that_count_shape_neither_the_texts_nor_the_medians():
    table, y = shop(500, 0)
    before = take_in(table, y, (), None)
    table.loc[before.rows[:50], "colour"], table.loc[before.rows[:300], "weight"] = "mauve", 999
    after = take_in(table, y, (), None)
    assert len(before.rows) == 450 and (before.rows == after.rows).all()
    new = shop(300, 1)[0].assign(colour=np.resize(["mauve", "red"], 300))
    np.testing.assert_array_equal(before.rule.points(new), after.rule.points(new))


def test_picks_are_numbered_as_in_the_table_and_repeating_it_gains_nothing():
    table, y = shop(600, 0)
    result = cover_certificate(table, pd.Series(y).mask(np.arange(600) < 20))
    assert (table["size"][result.rows] == result.prototypes[:, 3]).all()
    thrice = cover_certificate(pd.concat([table] * 3), np.tile(y, 3))
    assert thrice.bound == cover_certificate(table, y).bound


def test_unlabelled_rows_count_once_for_each_new_group():
    table, _ = visits(400, 5)
    y, old = table.f0 > 0, table.patient_id.str[1:].astype(int) < 370
    result = cover_certificate(table[old], y[old])
    lent = result.bound_for(result, table) - max(result._bounds_at(0.025))
    assert lent == pytest.approx(1 - 0.025 ** (1 / 30))
    with pytest.raises(InputError, match="only groups of the training set"):
        result.bound_for(result, table[old].assign(f0=1.0))


def test_a_file_that_kept_the_order_of_columns_in_its_features_still_does():
    table, _ = noise()
    result = cover_certificate(table, table.a > 0)
    del vars(result)["_rule"], vars(result)["_notes"]
    result._features.columns = table.iloc[:0]
    torch.save(result, file := io.BytesIO())
    loaded = torch.load(io.BytesIO(file.getvalue()), weights_only=False)
    assert (loaded.predict(table.iloc[:, ::-1]) == (table.a > 0)).all()


@pytest.mark.parametrize("name", ["patient_id", "id"])
def test_test_rows_of_known_patients_prove_nothing_and_new_ones_count_once(name):
    table, y = visits(name=name)
    features = table.drop(columns=name)
    model = mlp().fit(features[:400], y[:400])
    with pytest.raises(InputError, match="x_test needs it too"):
        certify(model, table[:400], y[:400], features[400:], y[400:])
    result = certify(model, table[:400], y[:400], table[400:], y[400:])
    assert result.test_error < 0.1 and result.best is None

    old = table[name].str[1:].astype(int) < 80
    always = nn.Linear(8, 1).requires_grad_(False)
    always.weight[:], always.bias[:] = 0, 1
    result = certify(always, table[old], np.arange(480) > 0, table[~old], np.ones(120, bool))
    assert result.held_out_accuracy == pytest.approx(beta.ppf(0.05, 20, 1))
    assert "come in groups" in result.bounds["Weight size"].reason


def test_a_model_gets_its_own_columns_in_its_own_order():
    (table, y), (new, y_new) = shop(300, 0), shop(200, 1)
    table["weight"], new.loc[0, "colour"] = table.weight.fillna(50), None
    dummies = pd.get_dummies(table, drop_first=True).iloc[:, ::-1]
    model = make_pipeline(preprocessing.StandardScaler(), mlp()).fit(dummies, y)
    theirs = pd.get_dummies(new).fillna(table.weight.median())[dummies.columns]
    result = certify(model, table.assign(Id=range(300)), y, new, y_new)
    assert result.test_error == (model.predict(theirs) != y_new).mean() < 0.03
    assert all("independent" in str(shown) for shown in (result, result.best, result.details()))


def test_a_model_without_names_is_told_the_order_or_stopped():
    table, labels = shop(300, 0)
    table, y = table.drop(columns="weight"), labels == "sold"
    dummies = pd.get_dummies(table, dtype=float)
    model = as_module(mlp().fit(dummies.to_numpy(), y))
    sets = table[:200], y[:200], table[200:], y[200:]
    with pytest.raises(InputError, match="feature_names_in_"):
        certify(model, *sets)
    model.feature_names_in_ = list(dummies)
    assert certify(model, *sets).test_error == 0
    result = certify(mlp().fit(dummies.to_numpy()[:, [1, 2, 3, 0]], y), *sets)
    assert "'colour_blue', 'colour_green', 'colour_red', 'size'" in " ".join(result.notes)
    assert result.test_error == 0 and result.bounds["Weight size"].value is None


def test_a_model_that_learned_from_an_identifier_is_refused():
    table, y = noise()
    table["Id"] = range(400)
    sets = table[::2], y[::2], table[1::2], y[1::2]
    for model in (mlp().fit(table, y), nn.Linear(5, 2)):
        with pytest.raises(InputError, match="keep="):
            certify(model, *sets)
        assert certify(model, *sets, keep=["Id"]).gap.distance > 2


@pytest.mark.parametrize(
    "scalers",
    [
        [preprocessing.StandardScaler()],
        [preprocessing.StandardScaler(with_mean=False), "passthrough"],
        [preprocessing.RobustScaler(), preprocessing.MinMaxScaler((-1, 1))],
        [
            make_pipeline(preprocessing.RobustScaler(with_centering=False)),
            preprocessing.MaxAbsScaler(),
        ],
        [preprocessing.StandardScaler(with_std=False), preprocessing.MaxAbsScaler()],
    ],
)
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_a_pipeline_is_the_same_function_in_torch(scalers, dtype):
    x, y = load_wine(return_X_y=True)
    model = make_pipeline(*scalers, mlp()).fit(x := x.astype(dtype), y)
    ours = as_module(model)(torch.tensor(x).double()).detach()
    np.testing.assert_allclose(ours, model.predict_proba(x), atol=1e-4)
    assert certify(model, x[::2], y[::2], x[1::2], y[1::2]).radii.max() > 0


@pytest.mark.parametrize("step", [PCA(), preprocessing.MinMaxScaler(clip=True)])
def test_another_step_of_a_pipeline_is_named(step):
    x, y = load_wine(return_X_y=True)
    with pytest.raises(InputError, match=type(step).__name__):
        certify(make_pipeline(step, mlp(max_iter=2)).fit(x, y), x[::2], y[::2], x[1::2], y[1::2])


@pytest.fixture
def tiny_backbone(monkeypatch):
    with seeded(0):
        found = backbones.Backbone(nn.Sequential(nn.Conv2d(3, 2, 3), nn.Flatten()), ToTensor())
    monkeypatch.setattr(backbones, "backbone", {"tiny": found}.get)
    return found


DIGITS, LABELS = load_digits(n_class=2, return_X_y=True)
PICTURES = (15 * DIGITS).reshape(-1, 8, 8).astype(np.uint8)


@certifiers
@pytest.mark.parametrize(
    "pictures", [PICTURES, PICTURES[:, None].repeat(3, 1) / 255], ids=["grey", "planes"]
)
def test_a_backbone_goes_by_its_name(certifier, pictures, tiny_backbone):
    result = certifier(pictures[:300], LABELS[:300], features="tiny")
    assert (result.predict(pictures[300:]) != LABELS[300:]).mean() <= result.bound < 0.45
    other_scale = pictures / 255 if pictures.dtype == np.uint8 else pictures * 255
    with pytest.raises(InputError, match="bytes throughout"):
        result.predict(other_scale)


def test_certify_gives_a_head_the_features_that_the_command_measures(tiny_backbone):
    features = tiny_backbone.features(PICTURES, "cpu")
    head = mlp().fit(features[:300], LABELS[:300])
    by_hand = certify(head, features[:300], LABELS[:300], features[300:], LABELS[300:])
    by_name = certify(
        head, PICTURES[:300], LABELS[:300], PICTURES[300:], LABELS[300:], features="tiny"
    )
    np.testing.assert_allclose(by_name.radii, by_hand.radii, atol=1e-4)


def test_one_new_row_is_read_with_the_tables_unit_and_order_of_days():
    days = np.arange(600) * 7 % 365
    dates = (pd.Timestamp("2021-01-01") + pd.to_timedelta(days, "D")).strftime("%d/%m/%Y")
    table = pd.DataFrame({"when": dates, "mass": [f"{50 + day % 9} kg" for day in days]})
    result = cover_certificate(table, days > 180)
    alone = [result.predict(table[row : row + 1])[0] for row in range(40)]
    assert alone == result.predict(table)[:40].tolist()


def test_dummies_of_numbers_and_an_array_beside_a_frame():
    table, y = noise()
    table["kind"] = pd.Categorical(y + 1.0)
    dummies = pd.get_dummies(table, dtype=float)
    model = mlp().fit(dummies, y)
    assert certify(model, table[::2], y[::2], table[1::2], y[1::2]).test_error == 0
    backwards = dummies.iloc[1::2, ::-1]
    assert certify(model, dummies[::2].to_numpy(), y[::2], backwards, y[1::2]).test_error == 0
