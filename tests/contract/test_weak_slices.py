import pytest

from tests.cli.conftest import write_csv
from tests.jobs.calls import reaches, submit

NAME = "<b>channel"
TRUTH, GUESS = [1, 0] * 80, [1, 0] * 48 + [0, 1] * 30 + [1, 0] * 2
CHANNEL = ["shop"] * 96 + ["<i>web"] * 64
BODY = {"y_true": TRUTH, "y_pred": GUESS, "records": [{NAME: each} for each in CHANNEL]}


@pytest.fixture(scope="module")
def answer(client):
    return client.post("/metrics/weak-slices", json=BODY).raise_for_status().json()


def test_a_condition_has_only_the_keys_that_it_uses(answer):
    (found,) = answer["slices"]
    assert found["conditions"] == [{"feature": NAME, "equal_to": "<i>web"}]
    assert (found["rest"], answer["score"]) == (1, 100 / 160)


def test_a_job_gives_the_same_answer(client, answer):
    job = reaches(client, submit(client, "/metrics/weak-slices", BODY), "succeeded")
    assert client.get(f"/jobs/{job['id']}/result").json() == answer


def test_the_report_shows_the_slice_as_text(client, answer):
    page = client.post("/metrics/weak-slices/report", json=BODY).text
    assert "&lt;b&gt;channel = " in page and "<i>web" not in page
    assert f"<td>{answer['slices'][0]['n']}</td>" in page


def test_a_file_gives_the_same_answer(client, tmp_path):
    guess = ["?", *GUESS[1:]]
    columns = {"truth": TRUTH, "guess": guess, NAME: CHANNEL, "other": [0, 1, 2, 3] * 40}
    write_csv(tmp_path / "rows.csv", columns)
    query = {"y_true": "truth", "y_pred": "guess", "ignore": "other", "metric": "recall"}
    query |= {"positive_label": "0", "confidence": 0.8, "seed": 4, "abstain": "skip"}
    content = (tmp_path / "rows.csv").read_bytes()
    from_file = client.post("/metrics/weak-slices/file", params=query, content=content).json()
    options = {"metric": "recall", "positive_label": 0, "confidence": {"level": 0.8, "seed": 4}}
    options |= {"y_pred": [None, *GUESS[1:]], "abstain": {"count_as": "skip"}}
    assert from_file == client.post("/metrics/weak-slices", json=BODY | options).json()
    assert from_file["slices"]
