"""Turn short texts into vectors that lie close together when the texts mean much the same."""

import os
from collections import defaultdict
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from anchorlab.core.arrays import Floats
from anchorlab.core.index.index import Progress, no_progress

DIMENSIONS = 384
_MOST_PIECES = 32  # word pieces of one text; the end of a longer one is not read
_BATCH = 128


class Encoder:
    """A sentence-transformers model in ONNX form. Its files are read when it is first used."""

    def __init__(self, model: Path, tokenizer: Path) -> None:
        self._model_file, self._tokenizer_file = model, tokenizer

    def encode(self, texts: Sequence[str], progress: Progress = no_progress, cores: int = 1) -> Floats:
        """The mean of each text's word-piece vectors, scaled to unit length. Shape: [text, DIMENSIONS]."""
        vectors = np.zeros((len(texts), DIMENSIONS), np.float32)
        if not texts:
            return vectors
        # Texts of one length go together, so that no time is spent on padding.
        by_length: defaultdict[int, list[int]] = defaultdict(list)
        pieces = self._pieces(texts)
        for position, of_text in enumerate(pieces):
            by_length[len(of_text)].append(position)
        batches = [
            alike[first : first + _BATCH] for alike in by_length.values() for first in range(0, len(alike), _BATCH)
        ]
        session = self._session

        def encode_batch(batch: list[int]) -> None:
            ids = np.array([pieces[position] for position in batch], np.int64)
            inputs = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
            vectors[batch] = session.run(["last_hidden_state"], inputs)[0].mean(axis=1)

        threads = ThreadPoolExecutor(cores)
        try:
            for done, _ in enumerate(threads.map(encode_batch, batches), 1):
                progress("Learning what the terms mean", done / len(batches))
        finally:
            threads.shutdown(cancel_futures=True)  # `progress` raises when the job is cancelled
        return np.asarray(vectors / np.linalg.norm(vectors, axis=1, keepdims=True))

    def _pieces(self, texts: Sequence[str]) -> list[list[int]]:
        from tokenizers import Truncation

        encodings = self._tokenizer.encode_batch(list(texts), padding=None, truncation=Truncation(_MOST_PIECES))
        return [encoding.ids for encoding in encodings]

    @cached_property
    def _tokenizer(self) -> Any:
        from tokenizers import Tokenizer

        return Tokenizer.from_file(str(self._tokenizer_file)).compile()

    @cached_property
    def _session(self) -> Any:
        # Its official builds report to Microsoft unless this is set before they load (see its Privacy.md).
        os.environ["ORT_DISABLE_TELEMETRY"] = "1"
        import onnxruntime

        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        return onnxruntime.InferenceSession(self._model_file, options, providers=["CPUExecutionProvider"])
