import pytest

from bert_crf import UserError
from bert_crf.corpus import open_output


def test_a_failure_leaves_the_old_file_and_nothing_else(save, tmp_path):
    path = save("old")
    with pytest.raises(KeyboardInterrupt), open_output(path) as stream:
        stream.write("new")
        raise KeyboardInterrupt
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


def test_a_link_and_the_permissions_survive(save, tmp_path):
    path, link = save("old"), tmp_path / "link"
    path.chmod(0o600)
    link.symlink_to(path)
    with open_output(link) as stream:
        stream.write("new")
    assert (path.read_text(), path.stat().st_mode & 0o777) == ("new", 0o600)


def test_a_folder_is_refused(tmp_path):
    with pytest.raises(UserError, match="not written"), open_output(tmp_path):
        pass
