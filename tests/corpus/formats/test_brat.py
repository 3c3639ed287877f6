import pytest

from bert_crf import UserError
from bert_crf.corpus import Format, ReadOptions, read_texts


@pytest.mark.parametrize("source", ["docs", "docs/1.txt", "docs/1.ann"])
@pytest.mark.parametrize("offsets", ["2 4", "3 5"], ids=["counted with LF", "counted with CR LF"])
def test_windows_line_ends(save, marked, source, offsets):
    save("去\r\n北京\r\n", "docs/1.txt")
    save(f"T1\tLOC {offsets}\t北京\r\nR1\tIn Arg1:T1 Arg2:T1\r\n#1\tNote T1\t好\r\n", "docs/1.ann")
    assert marked(source) == ["去\n[北京|LOC]\n"]


def test_entities_with_gaps(save, marked, notes):
    save("北\n京的头很痛", "1.txt")
    save("T1\tLOC 0 1;2 3\t北 京\nT2\tSYM 4 5;6 7\t头 痛\n", "1.ann")
    assert marked("1.ann") == ["[北\n京|LOC]的[头|SYM]很[痛|SYM]"]
    assert list(notes.places.values()) == [["1.ann:2"]]


def test_documents_that_nobody_annotated_are_skipped(save, marked, notes):
    for name in "123":
        save("沪", f"{name}.txt")
    save("T1\tLOC 0 1\t沪", "1.ann")
    save("", "2.ann")
    assert marked(".") == ["[沪|LOC]"]
    assert notes.counts.total() == 2


@pytest.mark.parametrize("line", ["T2\tLOC 0 1\t京", "T2\tLOC 0\t沪"])
def test_a_broken_entity_is_named(save, marked, line):
    save("沪", "1.txt")
    with pytest.raises(UserError, match=r"^1\.ann:2: "):
        marked(save(f"T1\tLOC 0 1\t沪\n{line}\n", "1.ann"))


def test_every_document_is_a_text_to_tag(save):
    save("沪", "1.txt"), save("T1\tLOC 0 1\t沪", "1.ann"), save("京", "2.TXT")
    folder = save("旧", ".ipynb_checkpoints/1.txt").parent.parent
    assert [record.text for record in read_texts(folder, ReadOptions(Format.BRAT))] == ["沪", "京"]
