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


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("欧阳/nr 岚/nr 林/nr 远/nr 顾远/nr 来/v", "[欧阳岚|PER][林远|PER][顾远|PER]来"),
        ("在/p [苏州/ns 大学/n]/nt [/w 夜/Tg", "在[苏州大学|ORG][夜"),
        ("[苏州/ns 园林/n]nz 好/a", "[苏州|LOC]园林好"),
        ("林岚/nh 今天/nt 去/v 书局/ni", "[林岚|PER]今天去[书局|ORG]"),
        ("去/v 苏州/city", "去[苏州|city]"),
        ("林岚/PER 今天/TIME 来/v", "[林岚|PER][今天|TIME]来"),
    ],
)
def test_parts_of_speech_give_only_their_names(read, line, expected):
    assert read(line) == [expected]


@pytest.mark.parametrize("line", ["他/r 来/v", "林岚/NR 来/VV", "在/p [苏州/ns 大学/n"])
def test_parts_of_speech_that_give_no_whole_names_are_refused(read, line):
    with pytest.raises(UserError, match=r"^a\.txt:1: "):
        read(line)
