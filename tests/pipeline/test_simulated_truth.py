import json

import numpy as np
import pytest

from trueup.cli import main
from trueup.simulate.logs import write_logs


@pytest.mark.slow
def test_the_odds_are_the_true_watch_time(project):
    write_logs(project.folder, rows=2_000_000, days=4, seed=11)
    project.run()
    rows = project.table("training_set")
    rows["positive"], rows["negative"] = (
        rows.soft_label * rows.sample_weight,
        (1 - rows.soft_label) * rows.sample_weight,
    )
    groups = rows.groupby(["is_clickbait", rows.position <= 5])[["positive", "negative", "true_watch_seconds"]].mean()
    assert len(groups) == 4
    print(groups.positive / groups.negative / groups.true_watch_seconds)
    np.testing.assert_allclose(groups.positive / groups.negative, groups.true_watch_seconds, rtol=0.06)


def test_the_demo_prints_estimates_beside_the_truth(project, capsys):
    assert main(["demo", str(project.folder), "--json"]) == 0
    truth = json.loads(capsys.readouterr().out)["truth"]
    assert all(row["estimate"] == row["truth"] for row in truth["rows"])
    errors = [row["estimate"] / row["truth"] - 1 for row in truth["position"]]
    assert np.sqrt(np.mean(np.square(errors))) < 0.08
    assert all(abs(row["estimate"] / row["truth"] - 1) < 0.1 for row in truth["clickbait"])
    assert abs(truth["single_interest"][0]["estimate"] - 0.6) < 0.1 < truth["single_interest"][0]["by score"] - 0.6
    assert abs(truth["duration"][0]["estimate"]) < 0.05 < truth["duration"][0]["watch seconds"]
