import pytest

from bert_crf import UserError


def test_msra_tags_are_renamed_only_when_there_are_no_others(read):
    assert read("小周/nr 在/o 杭州/ns\n") == ["[小周|PER]在[杭州|LOC]"]
    assert read("小周/nr 在/o\n" * 400 + "今天/t\n")[0] == "[小周|nr]在"


def test_tags_with_positions(read):
    assert read("去/O 北/B-LOC 京/I-LOC\n") == ["去[北京|LOC]"]


@pytest.mark.parametrize("second", ["再见/o", "北京/ns"])
def test_sentences_of_one_chunk_stay_apart(read, second):
    assert len(read(f"你好/o\n{second}\n")) == 2


@pytest.mark.parametrize("line", ["在 北京/ns", "北京/", "[中央/n 电台/n]nt"])
def test_a_broken_chunk_is_named(read, line):
    with pytest.raises(UserError, match=r"^a\.txt:2: "):
        read(f"小周/nr 住/o 在/o 杭州/ns 吗/o\n{line}\n")
