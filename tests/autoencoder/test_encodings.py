import math

import pytest
import torch

from jcas_pipelines.autoencoder.receivers.encodings import Counting, OneHot, to_counting, to_one_hot


def batch(outputs):
    random = torch.Generator().manual_seed(0)
    return torch.randn(3000, outputs, generator=random), torch.randint(4, (3000,), generator=random)


@pytest.mark.parametrize("rate", [1e-5, 0.01, 0.5])
def test_the_threshold_is_the_papers_rank_among_absent_slots(rate):
    scores, counts = batch(3)
    absent = scores[torch.arange(3) >= counts[:, None]].sort().values
    assert Counting(rate).threshold(scores, counts) == absent[math.floor((1 - rate) * len(absent))]


def test_a_common_shift_changes_neither_the_counting_loss_nor_its_gradient():
    (scores, counts), encoding, shift = batch(3), Counting(0.01), torch.tensor(5.0, requires_grad=True)
    loss = encoding.loss(scores + shift, counts, encoding.threshold(scores + shift, counts))
    labels = (torch.arange(3) < counts[:, None]).float()
    plain = torch.nn.functional.binary_cross_entropy((scores - encoding.threshold(scores, counts)).sigmoid(), labels)
    assert loss.item() == pytest.approx(plain.item(), rel=1e-5)
    assert torch.autograd.grad(loss, shift)[0] == pytest.approx(0, abs=1e-6)


def test_the_encodings_convert_both_ways():
    assert to_counting(torch.eye(4)).tolist() == [[0, 0, 0], [1, 0, 0], [1, 1, 0], [1, 1, 1]]
    one_hot = batch(4)[0].softmax(1)
    torch.testing.assert_close(to_one_hot(to_counting(one_hot)), one_hot)


def test_the_printed_correction_adds_false_alarms_where_the_mended_one_removes_them():
    scores, counts = batch(4)
    soft = (scores.softmax(1) * (torch.arange(4) - counts[:, None]).clamp(min=0)).sum() / (3 - counts).sum()
    printed, mended = OneHot(0.01, mended=False), OneHot(0.01, mended=True)
    assert printed.threshold(scores, counts) == pytest.approx(0.01 - soft.item(), rel=1e-5)
    fewer, plain, more = (
        printed.decide(scores, threshold).sum()
        for threshold in (mended.threshold(scores, counts), 0.0, printed.threshold(scores, counts))
    )
    assert fewer < plain < more


def test_the_mended_offset_does_not_reward_raising_every_score():
    """With the offset cancelling it, a higher score for "one target" in every scene must not lower the loss."""
    encoding, counts = OneHot(0.01, mended=True), torch.arange(200) % 2
    raised = torch.tensor(0.0, requires_grad=True)
    scores = torch.stack([torch.zeros(200), raised + 1.0 + 2.0 * counts], 1)
    encoding.loss(scores, counts, encoding.threshold(scores, counts)).backward()
    assert raised.grad > 0
