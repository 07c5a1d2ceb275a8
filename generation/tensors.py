"""Rows of tokens as tensors."""

from collections.abc import Sequence
from itertools import takewhile
from typing import Any

import torch


def masked_mean(states: Any, mask: Any) -> Any:
    return (states * mask[..., None]).sum(1) / mask.sum(1, keepdim=True)


def common_start(rows: Sequence[Sequence[int]]) -> list[int]:
    return [same[0] for same in takewhile(lambda column: len(set(column)) == 1, zip(*rows, strict=False))]


def padded(rows: Any, padding: int | None, device: Any) -> dict[str, Any]:
    """Rows of token ids as a model's input, padded on the right whatever the tokeniser prefers."""
    tensors = [torch.tensor(row, dtype=torch.long) for row in rows]
    ids = torch.nn.utils.rnn.pad_sequence(tensors, batch_first=True, padding_value=padding or 0)
    mask = torch.arange(ids.shape[1]) < torch.tensor(list(map(len, rows)))[:, None]
    return {"input_ids": ids.to(device), "attention_mask": mask.long().to(device)}
