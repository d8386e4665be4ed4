"""A stand-in for a GPU, on which whole computations run and give their real numbers.

Its tensors say that they lie on torch's meta device, and keep their values on the CPU. As on a
GPU, they refuse to meet a CPU tensor or to turn into an array, and waits for the host are counted.
paperlib picks, names and seeds the stand-in with the code that it has for a real card.
"""

import math
import sys
from contextlib import contextmanager
from types import SimpleNamespace

import pytest
import torch
from torch.overrides import TorchFunctionMode
from torch.utils._device import _device_constructors
from torch.utils._python_dispatch import TorchDispatchMode, return_and_correct_aliasing
from torch.utils._pytree import tree_leaves, tree_map

from paperlib.models import tracing
from paperlib.system import devices

GPU, CPU, aten = torch.device("meta"), torch.device("cpu"), torch.ops.aten
TRANSFERS = {aten._to_copy, aten.copy_}
TAKE_HOST_INDICES = {aten.index, aten.index_put, aten.index_put_, aten._index_put_impl_}
CONVOLUTIONS = {aten.convolution, aten.conv2d, aten.convolution_backward}
WAITS = {aten._local_scalar_dense, aten.nonzero, aten.masked_select, aten.equal}


class OnGpu(torch.Tensor):
    __torch_function__ = torch._C._disabled_torch_function_impl
    is_meta = False  # it does have values

    def __new__(cls, host):
        layout = (host.stride(), host.storage_offset()) if host.layout == torch.strided else ()
        tensor = torch.Tensor._make_wrapper_subclass(
            cls, host.shape, *layout, dtype=host.dtype, device=GPU
        )
        tensor.host = host
        return tensor

    @classmethod
    def __torch_dispatch__(cls, func, types, args=(), kwargs=None):
        return Card().__torch_dispatch__(func, types, args, kwargs)

    def numpy(self, *, force=False):
        if not force:
            raise TypeError("can't convert a GPU tensor to NumPy")
        return self.detach().cpu().numpy()

    def tolist(self):
        return self.cpu().tolist()

    def __deepcopy__(self, memo):
        twin = self.detach().clone()
        is_parameter = isinstance(self, torch.nn.Parameter)
        return torch.nn.Parameter(twin, self.requires_grad) if is_parameter else twin

    def __format__(self, form):
        return format(self.cpu(), form)


class Card(TorchDispatchMode):
    operations = waits = 0
    uploaded = 0  # bytes of points; row numbers and masks are not counted
    memory = math.inf  # bytes that one tensor may take

    def __torch_dispatch__(self, func, types, args=(), kwargs=None):
        kwargs, name = kwargs or {}, func.overloadpacket
        tensors = [t for t in tree_leaves((args, kwargs)) if isinstance(t, torch.Tensor)]
        here = any(isinstance(tensor, OnGpu) for tensor in tensors)
        target = kwargs.get("device") or (GPU if here else None)
        if not here and target != GPU:
            return func(*args, **kwargs)
        if name in TAKE_HOST_INDICES:
            assert isinstance(args[0], OnGpu), "a CPU tensor is indexed from the GPU"
            tensors = [t for t in args[2:3] if isinstance(t, torch.Tensor)]
        strays = [t for t in tensors if not isinstance(t, OnGpu) and t.ndim]
        assert name in TRANSFERS or not (here and strays), f"{func} mixes two devices"
        assert target != GPU or not kwargs.get("generator"), "a CPU generator draws on the GPU"
        self.operations += 1
        fetches = target == CPU or (name is aten.copy_ and not isinstance(args[0], OnGpu))
        self.waits += name in WAITS or fetches
        if name in TRANSFERS and not fetches:
            points = [t for t in strays if t.dtype not in (torch.int64, torch.bool)]
            self.uploaded += sum(t.nbytes for t in points)

        def on_host(value):
            is_gpu = isinstance(value, torch.device) and value == GPU
            return value.host if isinstance(value, OnGpu) else CPU if is_gpu else value

        out = func(*tree_map(on_host, args), **tree_map(on_host, kwargs))
        if name is aten.copy_ or target == CPU:
            return args[0] if name is aten.copy_ else out
        if isinstance(out, torch.Tensor) and out.numel() * out.itemsize > self.memory:
            raise torch.OutOfMemoryError("CUDA out of memory. Tried to allocate\nmore than is free")
        out = tree_map(lambda t: OnGpu(t) if isinstance(t, torch.Tensor) else t, out)
        return return_and_correct_aliasing(func, args, kwargs, out) if here else out


class _Uploads(TorchFunctionMode):
    """These skip the dispatcher where the device is meta, and would drop the values."""

    def __init__(self, as_default):
        super().__init__()
        self.as_default = as_default

    def __torch_function__(self, func, types, args=(), kwargs=None):
        kwargs = dict(kwargs or {})
        if self.as_default and func in _device_constructors() and kwargs.get("device") is None:
            kwargs["device"] = GPU  # which is all that torch.set_default_device does
        if (
            func in (torch.tensor, torch.as_tensor, torch.asarray)
            and str(kwargs.get("device")) == "meta"
        ):
            del kwargs["device"]
            return func(*args, **kwargs).to(GPU)
        if func is torch.Tensor.new_tensor and isinstance(args[0], OnGpu):
            return torch.tensor(args[1], **{"dtype": args[0].dtype} | kwargs).to(GPU)
        if func is torch.nn.functional.one_hot and isinstance(args[0], OnGpu):
            return func(args[0].cpu(), *args[1:], **kwargs).to(GPU)
        if func is torch.Tensor.__getitem__ and isinstance(args[1], list):
            args = (args[0], torch.tensor(args[1]))
        if func is torch.Tensor.__setitem__ and isinstance(args[0], OnGpu):
            args = (*args[:2], torch.as_tensor(args[2], dtype=args[0].dtype))
        return func(*args, **kwargs)


def as_seen_by_devices(monkeypatch, **cuda):
    """Give paperlib.devices, and nothing else, a torch whose ``cuda`` has these functions."""
    backends = SimpleNamespace(
        cpu=torch.backends.cpu, cuda=SimpleNamespace(is_built=cuda.pop("is_built", lambda: True))
    )
    seen = vars(torch) | {"cuda": SimpleNamespace(**cuda), "backends": backends}
    monkeypatch.setattr(devices, "torch", SimpleNamespace(**seen))
    monkeypatch.setattr(devices, "_fault", devices._fault.__wrapped__)  # without its cache


def _type_on_a_real_gpu(value):
    return torch.nn.Parameter if isinstance(value, torch.nn.Parameter) else type(value)


@contextmanager
def pretend_gpu(as_default=False):
    """Make ``device="cuda"`` mean the stand-in, and yield its counters."""
    named, autocast = devices.named_device, torch.autocast
    with pytest.MonkeyPatch.context() as patch:
        as_seen_by_devices(
            patch,
            is_available=lambda: True,
            device_count=lambda: 1,
            current_device=lambda: 0,
            get_device_name=lambda device: "Pretend GPU",
            default_generators=[torch.default_generator],
        )
        patch.setattr(devices, "GPU", GPU)
        patch.setattr(
            devices, "named_device", lambda d: GPU if str(d) in ("cuda", "meta") else named(d)
        )
        # A real GPU's weights are plain parameters, which can be read without torch.export.
        patch.setattr(tracing, "type", _type_on_a_real_gpu, raising=False)
        patch.setattr(torch, "autocast", lambda _, *a, **k: autocast("cpu", *a, **k))
        patch.setattr(sys.modules["torch.optim.adam"], "_device_dtype_check_for_fused", id)
        with _Uploads(as_default), Card() as card:
            devices.pick_device()
            patch.setattr(devices, "_fault", lambda gpu: "")  # a real card is tried only once
            card.operations = card.waits = 0
            yield card


class Tf32(TorchDispatchMode):
    """Convolutions as cuDNN takes them: from ten bits of each number, where its flag allows."""

    def __init__(self):
        super().__init__()
        self.flags = set()  # (precision, deterministic) at each convolution and its gradient

    def __torch_dispatch__(self, func, types, args=(), kwargs=None):
        cudnn = torch.backends.cudnn
        if func.overloadpacket in CONVOLUTIONS and args[0].dtype == torch.float32:
            self.flags.add((cudnn.conv.fp32_precision, cudnn.deterministic and not cudnn.benchmark))
            if cudnn.conv.fp32_precision == "tf32":
                short = ((t.view(torch.int32) & -(2**13)).view(torch.float32) for t in args[:2])
                args = (*short, *args[2:])
        return func(*args, **kwargs or {})
