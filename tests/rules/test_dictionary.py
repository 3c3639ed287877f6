import pytest

from bert_crf import Tagger, UserError


def tagged(model, entries, text, **options):
    tagger = Tagger.from_pretrained(model)
    tagger.use_dictionary(entries, **options)
    return [(entity.text, entity.label, entity.forced) for entity in tagger.predict(text)]


@pytest.mark.parametrize(
    ("entries", "text", "expected"),
    [
        ({}, "去杭州", [("杭州", "LOC", False)]),
        ({"很好": "PER"}, "很好在杭州", [("很好", "PER", True), ("杭州", "LOC", False)]),
        ({"杭州": "O"}, "小周在杭州", [("小周", "PER", False)]),
        ({"杭州": "PER"}, "去杭州", [("杭州", "PER", True)]),
        ({"今天很": "LOC", "很好看见": "ORG"}, "今天很好看见", [("很好看见", "ORG", True)]),
        ({"北京": "LOC"}, "北京大学在北京", [("北京大学", "ORG", False), ("北京", "LOC", True)]),
    ],
)
def test_entries_act_inside_the_decoder(tiny_model, entries, text, expected):
    assert tagged(tiny_model, entries, text) == expected


def test_force_breaks_up_a_sure_entity(tiny_model):
    assert tagged(tiny_model, {"北京": "LOC"}, "北京大学", force=True)[0] == ("北京", "LOC", True)


def test_an_entry_does_not_match_inside_a_latin_word(tiny_model):
    found = tagged(tiny_model, {"Li": "PER"}, "Linux和Lié和Li", force=True)
    assert [entity for entity in found if entity[2]] == [("Li", "PER", True)]


def test_a_file_reads_as_windows_saves_it(tiny_model, tmp_path):
    path = tmp_path / "names.tsv"
    path.write_bytes("\ufeff很好 \tPER\t\r\n\t\r\n\r\n".encode())
    assert tagged(tiny_model, path, "很好") == [("很好", "PER", True)]


@pytest.mark.parametrize(
    ("line", "message"),
    [("沪\t300", "expected a phrase"), ("杭州\tPER", "already")],
)
def test_a_bad_line_is_named(tiny_model, tmp_path, line, message):
    path = tmp_path / "names.tsv"
    path.write_text(f"杭州\tLOC\n{line}\n", "utf-8")
    with pytest.raises(UserError, match=f"names.tsv:2: .*{message}"):
        tagged(tiny_model, path, "")
