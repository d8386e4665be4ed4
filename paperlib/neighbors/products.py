"""Dot products: of all pairs of rows, or of some."""

import warnings

import torch
from torch import Tensor


def product(a: Tensor, b: Tensor) -> Tensor:
    """``a @ b.T``."""
    if a.is_cpu and a.dtype == torch.float32 and len(a) * b.numel() > 1e7:
        # A 1 x 1 convolution runs in oneDNN, which is twice as fast as MKL on some AMD processors.
        # With one thread torch hands it over only if it is dilated, which changes nothing else.
        dilation = 2 if torch.get_num_threads() == 1 else 1
        image = a.contiguous()[None, :, None].permute(0, 3, 1, 2)
        out = torch.conv2d(image, b.contiguous()[:, :, None, None], dilation=dilation)
        return out.permute(0, 2, 3, 1).reshape(len(a), len(b))
    return a @ b.T


def dots(a: Tensor, i: Tensor, b: Tensor, j: Tensor) -> Tensor:
    """``a[i] . b[j]`` for pairs in sorted order, without copying a row."""
    starts = torch.searchsorted(i, torch.arange(len(a) + 1, device=i.device))
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Sparse")  # torch calls CSR tensors a beta feature
        pairs = torch.sparse_csr_tensor(
            starts,
            j,
            a.new_zeros(len(j)),
            (len(a), len(b)),
            device=a.device,
            check_invariants=False,
        )
    return torch.sparse.sampled_addmm(pairs, a, b.T).values()
