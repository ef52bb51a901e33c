"""How the examples read and tokenize text, which needs no model library."""

import json
import runpy

import pytest
from helpers import ROOT

SEARCH = runpy.run_path(str(ROOT / "examples" / "semantic_search.py"))


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_passages_in_any_spelling(tmp_path, encoding, newline):
    (tmp_path / "notes.txt").write_text("The café\nis shut.\n\nJupiter.\n", encoding, newline=newline)
    assert SEARCH["read_passages"](tmp_path / "notes.txt") == ["The café is shut.", "Jupiter."]


def test_the_installed_tokenizers_cuts_and_does_not_pad(tmp_path):
    pytest.importorskip("tokenizers")
    padding = {"strategy": {"Fixed": 8}, "direction": "Right", "pad_id": 0, "pad_type_id": 0, "pad_token": "?"}
    model = {"type": "WordLevel", "vocab": {"?": 0, "a": 1, "b": 2}, "unk_token": "?"}
    content = {"version": "1.0", "padding": padding, "pre_tokenizer": {"type": "Whitespace"}, "model": model}
    (tmp_path / "tokenizer.json").write_text(json.dumps(content))
    tokenizer = SEARCH["load_tokenizer"](str(tmp_path / "tokenizer.json"), 3)
    assert [tokenizer.encode(text).ids for text in ("b", "a b a b")] == [[2], [1, 2, 1]]
