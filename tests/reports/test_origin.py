from tests.reports.samples import ODD_TEXT, Page, text_of

FILE = "y,p_dog,p_cat\ncat,0.2,0.8\ndog,0.7,0.3\n"
COLUMNS = {"y_true": "y", "y_proba": ["p_dog", "p_cat"]}
USED = "True class y Probabilities p_dog → dog, p_cat → cat"


def origin(response):
    return text_of(Page(response.text).root.find(".//dl"))


def test_a_files_report_names_it_as_text(client):
    query = COLUMNS | {"file_name": ODD_TEXT[0]}
    report = client.post("/metrics/file/report", content=FILE, params=query)
    assert origin(report) == f"File {ODD_TEXT[0]} {USED}"


def test_the_pairing_shown_is_the_one_that_was_used(client):
    query = COLUMNS | {"labels": ["cat", "dog"], "as_is": "scores_look_inverted"}
    report = client.post("/metrics/file/report", content=FILE, params=query)
    assert origin(report).endswith("p_dog → cat, p_cat → dog")
    assert Page(report.text).scores()["accuracy"][0] == "0.000"


def test_a_datasets_report_has_its_id(client):
    stored = client.post("/datasets", content=FILE).json()["id"]
    report = client.post("/metrics/report", json={"dataset": {"id": stored, **COLUMNS}})
    assert origin(report) == f"Dataset {stored} {USED}"
