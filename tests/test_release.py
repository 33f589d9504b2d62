from scorefold.release import digest_source


def package(folder, **files):
    folder.mkdir()
    for name, text in files.items():
        (folder / f"{name}.py").write_bytes(text)
    return folder


def test_the_digest_follows_the_code_and_not_its_place_or_line_ends(tmp_path):
    first = digest_source(package(tmp_path / "a", scores=b"x = 1\n"))

    assert digest_source(package(tmp_path / "b", scores=b"x = 1\r\n")) == first
    assert digest_source(package(tmp_path / "c", scores=b"x = 2\n")) != first
    assert digest_source(package(tmp_path / "d", rates=b"x = 1\n")) != first
