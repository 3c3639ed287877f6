import random
import re
from html.parser import HTMLParser
from itertools import combinations

from bert_crf.core.spans import Span
from bert_crf.pages.colours import colour_of
from bert_crf.pages.highlight import assign_lanes, highlight


class Reader(HTMLParser):
    """Reads spans back as an eye does: a band runs along its lane, unbroken, to its label."""

    def __init__(self):
        super().__init__()
        self.text, self.spans, self.lanes, self.starts = "", [], [], {}

    def handle_starttag(self, tag, attributes):
        attributes = dict(attributes)
        if tag == "mark":
            self.lanes.append(int(re.search(r"--lane:(\d+)", attributes["style"])[1]))
        else:
            lane = int(attributes["data-label"])
            assert set(self.starts) == set(self.lanes)
            self.spans.append(Span(self.starts.pop(lane), len(self.text), lane))

    def handle_endtag(self, tag):
        if tag == "mark":
            self.lanes.pop()

    def handle_data(self, data):
        for lane in self.lanes:
            self.starts.setdefault(lane, len(self.text))
        assert set(self.starts) == set(self.lanes)
        self.text += data


def test_every_span_can_be_read_back_however_they_overlap(monkeypatch):
    rng, text = random.Random(0), "a<b&c😀 efghi"
    for _ in range(300):
        extents = [sorted(rng.sample(range(13), 2)) for _ in range(rng.randrange(7))]
        spans = {Span(*extent, rng.choice("AB")) for extent in extents}
        lanes = assign_lanes(spans)
        monkeypatch.setattr("bert_crf.pages.highlight.caption", lambda s, own=lanes: str(own[s]))
        reader = Reader()
        reader.feed(highlight(text, spans))
        reader.close()
        assert reader.text == text
        assert sorted(reader.spans) == sorted(Span(s.start, s.end, lanes[s]) for s in spans)
        assert not reader.lanes
        for inner, outer in combinations(sorted(spans, key=lanes.get), 2):
            holds_outer = inner.start <= outer.start and outer.end <= inner.end
            assert not holds_outer or (inner.start, inner.end) == (outer.start, outer.end)


def test_no_type_is_red_and_the_usual_ones_are_far_apart():
    assert all(30 < colour_of(f"类型{number}").hue < 300 for number in range(1000))
    for one, other in combinations(["PER", "LOC", "ORG", "GPE", "TIME"], 2):
        assert abs(colour_of(one).hue - colour_of(other).hue) >= 30
