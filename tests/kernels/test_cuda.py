"""All that comes before a launch: it needs CUDA's compiler, and a stand-in for the GPU."""

from types import SimpleNamespace

import numba
import pytest

from crib_env import BadInput
from crib_env.engine import bits
from crib_env.kernels import compiled

pytest.importorskip("numba_cuda", reason="needs the cuda extra")
cuda = compiled.import_cuda()


def count_up(i, out):
    out[i] = i


def test_a_kernel_is_compiled_once_for_each_kind_of_gpu(monkeypatch, tmp_path):
    gpu = SimpleNamespace(compute_capability=(9, 0))
    monkeypatch.setattr(compiled, "cache_root", lambda: tmp_path)
    monkeypatch.setattr("numba.cuda.dispatcher.get_current_device", lambda: gpu)
    monkeypatch.setattr("numba.cuda.cudadrv.devices.get_context", lambda: SimpleNamespace(device=gpu))
    monkeypatch.setattr("numba.cuda.dispatcher._Kernel.bind", lambda kernel: kernel.library.get_cubin())

    def compile_afresh():
        dispatcher = compiled.Kernel(count_up)._cuda_kernel
        kernel = dispatcher.compile((numba.int64, numba.types.UniTuple(numba.int64[::1], 1)))
        return len(dispatcher.stats.cache_hits), bytes(kernel.library.get_cubin().code)

    (first_hits, code), again = compile_afresh(), compile_afresh()
    assert (first_hits, again) == (0, (1, code))
    gpu.compute_capability = (8, 0)
    assert compile_afresh()[0] == 0


@pytest.mark.filterwarnings("error:.*occupancy")
def test_a_small_launch_of_ours_does_not_warn(monkeypatch):
    launches = []
    monkeypatch.setattr("numba.cuda.cudadrv.driver._to_core_stream", lambda stream: stream)
    monkeypatch.setattr("numba.cuda.dispatcher.CUDADispatcher.call", lambda *launch: launches.append(launch))
    kernel = compiled.Kernel(count_up)
    kernel.on_cuda(3, None)
    assert len(launches) == 1
    with pytest.raises(Warning, match="occupancy"):
        kernel._cuda_kernel[2, 32]


@pytest.mark.parametrize(("has_nvvm", "cause"), [(True, "no CUDA GPU"), (False, "NVVM.*CUDA 13")])
def test_what_is_missing_is_named(monkeypatch, has_nvvm, cause):
    monkeypatch.setattr(cuda, "is_available", lambda: False)
    monkeypatch.setattr("numba.cuda.cudadrv.nvvm.is_available", lambda: has_nvvm)
    with pytest.raises(BadInput, match=cause):
        compiled.require_gpu()


def use_the_bit_tricks(i, cards):
    card = cards[i]
    cards[i] = bits.rank_of(card) + bits.suit_of(card) + bits.rank_at(bits.remove_slot(card, 1), 0)
    cards[i] += bits.of_rank(card, 1) + bits.from_rank(card, 1)


def test_the_bit_tricks_compile_for_cuda(monkeypatch):
    hopper = SimpleNamespace(compute_capability=(9, 0))
    monkeypatch.setattr("numba.cuda.dispatcher.get_current_device", lambda: hopper)
    signature = numba.int64, numba.types.UniTuple(numba.int64[::1], 1)
    source = compiled.Kernel(use_the_bit_tricks).cuda_source()
    ptx, _ = cuda.compile_ptx(source, signature, cc=hopper.compute_capability)
    assert "st.global" in ptx
