"""What a scrape says of the database, and of slices."""

import socket

from scorefold.app import create_app
from scorefold.settings import Settings
from scorefold.telemetry import exposition
from tests.web.test_keys import answer_of


def test_a_scrape_tells_whether_the_store_answers(tmp_path):
    headers = {"Authorization": "Bearer k"}
    with socket.socket() as not_listening:
        not_listening.bind(("127.0.0.1", 0))
        down = f"postgresql://scorefold@127.0.0.1:{not_listening.getsockname()[1]}/scorefold"
        for url, is_up in ((down, 0.0), (None, 1.0)):
            app = create_app(Settings(data_dir=tmp_path, database_url=url, api_keys="k"))
            scrape = answer_of(app, "GET", "http://localhost/telemetry", headers=headers).text
            assert f"\nscorefold_store_up {is_up}\n" in scrape


def test_a_scrape_counts_the_slices_that_have_failed(lone):
    lone.put(alerts=[{"metric": "recall", "min": 0.8, "slice": "shop"}])
    for day in (3, 2, 1):
        lone.day(day, recall=0, slices={"shop": [1, 1, 2, 2] * 100})
    scrape = exposition({}, {"m": lone.keep_up()}, store_up=True).decode()
    labels = 'alert="0",metric="recall",monitor="m",slice="shop",status="failed"'
    assert f"scorefold_monitor_alert_slices{{{labels}}} 2.0" in scrape
