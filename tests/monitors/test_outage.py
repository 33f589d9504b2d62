"""What a scrape says of the database."""

import socket

from service.app import create_app
from service.settings import Settings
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
