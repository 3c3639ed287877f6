import pytest

from bert_crf import UserError


@pytest.mark.parametrize("names", [("sentences.txt", "tags.txt"), ("text_dev", "labels_dev")])
def test_either_file_or_their_folder(save, marked, names):
    texts, tags = save("去   北 京\n\n沪\n\n", names[0]), save("O O B-LOC I-LOC\n\nB-LOC", names[1])
    assert marked(texts) == marked(tags) == marked(".") == ["去 [北京|LOC]", "[沪|LOC]"]


def test_a_missing_line_is_named(save, marked):
    save("O O\n", "tags.txt")
    with pytest.raises(UserError, match=r"^tags\.txt:2: 2 tokens but 0 tags"):
        marked(save("好 的\n北 京\n", "sentences.txt"))


def test_a_list_of_labels_beside_a_labelled_file_is_no_pair(save, read):
    save("O\nB-LOC\n", "labels.txt")
    assert read("沪 B-LOC\n好 O\n", "text.txt") == ["[沪|LOC]好"]
