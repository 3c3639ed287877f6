import pytest

from bert_crf.corpus import Notes, ReadOptions, read_examples


@pytest.fixture
def notes():
    return Notes()


@pytest.fixture
def save(tmp_path, monkeypatch):
    """Write a file into the working folder, so that messages have short names."""
    monkeypatch.chdir(tmp_path)

    def save(content, name="a.txt"):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path.relative_to(tmp_path)

    return save


@pytest.fixture
def marked(notes):
    """Read a source as strings such as ``去[北京|LOC]``. Its spans must not overlap."""

    def mark(example):
        text = example.text
        for s in reversed(example.spans):
            text = f"{text[: s.start]}[{text[s.start : s.end]}|{s.label}]{text[s.end :]}"
        return text

    def marked(source, **options):
        examples = read_examples(source, ReadOptions(**options), notes)
        return [mark(example) for example in examples]

    return marked


@pytest.fixture
def read(save, marked):
    """Save a file, and read it as ``marked`` does."""

    def read(content, name="a.txt", **options):
        return marked(save(content, name), **options)

    return read
