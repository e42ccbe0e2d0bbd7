"""A pipeline gives the same tokens for one text, for batches of records and for a stream."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from w2vcli.text.pipeline import Pipeline
from w2vcli.text.tokenizer import Tokenizer

WHOLE = Pipeline(
    "words",
    lowercase=True,
    drop_words=("the",),
    phrases=("new york", "a a"),
    then=Pipeline(phrases=("new_york times",)),
)
TOKENIZERS = [Tokenizer(pipeline, threads=2) for pipeline in (Pipeline(), WHOLE)]


def test_every_step_runs_in_order():
    text = "The New\xa0York Times, in new\nyork!"
    assert Tokenizer(WHOLE).tokenize(text) == ["new_york_times", "in", "new", "york"]


@given(st.lists(st.text("aA가!\n\r \u3000", max_size=12), max_size=6), st.sampled_from(TOKENIZERS))
def test_records_streams_and_single_texts_agree(records, tokenizer):
    expected = [tokenizer.tokenize(record) for record in records]
    lines = tokenizer.tokenize_batch(records)
    assert lines.decode() == "".join(" ".join(tokens) + "\n" for tokens in expected)
    stream = (record.replace("\r", "\n").encode() + b"\n" for record in records)
    tokens = b"".join(tokenizer.tokenize_stream(stream)).decode().split()
    assert tokens == [token for line in expected for token in line]


words = st.lists(st.text("ab/가", min_size=1, max_size=3), max_size=8)


@given(st.lists(words, max_size=4), words)
def test_drop_words(lines, dropped):
    text = "\n".join(map(" ".join, lines)).encode()
    kept = "\n".join(" ".join(word for word in line if word not in dropped) for line in lines)
    assert Tokenizer(Pipeline(drop_words=tuple(dropped))).tokenize_lines(text).decode() == kept


def test_a_pipeline_survives_json():
    pipeline = Pipeline("mecab", user_words={"불닭볶음면": "NNP"}, keep_pos=("NN",), then=WHOLE)
    assert Pipeline.from_json(json.loads(json.dumps(pipeline.to_json()))) == pipeline


@pytest.mark.parametrize("values", [3, {"tokenizer": "okt"}, {"phrases": [1]}, {"stem": True}])
def test_other_json_is_refused(values):
    with pytest.raises(ValueError, match="not a text pipeline"):
        Pipeline.from_json(values)
