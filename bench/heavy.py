"""The heavy jobs' inputs, and those jobs in SciPy, CuPy and PyTorch. The last two need not be installed."""

import importlib
import importlib.util
from collections.abc import Callable
from typing import Any, NamedTuple

from timing import Contender

# isort: split
import numpy as np
import tifffile

Array = Any


class Arrays(NamedTuple):
    """NumPy and SciPy, or their twins on a GPU."""

    xp: Any
    fft: Any
    ndimage: Any


def arrays_of(base: str, scientific: str) -> Arrays:
    return Arrays(*map(importlib.import_module, (base, f"{scientific}.fft", f"{scientific}.ndimage")))


def is_installed(module: str) -> bool:
    return importlib.util.find_spec(module) is not None


def make_inputs(gray: Array) -> None:
    """A 16-bit stack and its PSF, and 64 channels with a layer's weights."""
    tifffile.imwrite("stack.tif", np.stack([gray[1000 + 4 * z :, 1500:][:512, :512] for z in range(64)]) * np.uint16(257))
    depth, down, across = np.ogrid[-16:17, -24:25, -24:25]
    waist = 2 * np.hypot(1, depth / 3)
    beam = np.sinc(np.hypot(across, down) / waist / 2) ** 2 / waist**2
    np.save("psf.npy", (beam / beam.sum()).astype("f4"))
    random = np.random.default_rng(64)
    features = random.random((512, 512, 64), "f4")
    tifffile.imwrite("features.tif", features, photometric="minisblack", planarconfig="contig", rowsperstrip=4)
    np.save("layer.npy", random.normal(0, 1 / 24, (64, 64, 3, 3)).astype("f4"))


def with_arrays(arrays: Arrays, source: str, work: Callable[[Arrays, Array], Array]) -> Contender:
    def contender(output: str) -> None:
        samples = tifffile.imread(source)
        result = work(arrays, arrays.xp.asarray(samples, "f4"))
        result = result.clip(0, np.iinfo(samples.dtype).max).round().astype(samples.dtype)
        tifffile.imwrite(output, result if arrays.xp is np else result.get())

    return contender


def with_torch(source: str, work: Callable[[Any, Array], Array], device: str = "cpu") -> dict[str, Contender]:
    def contender(output: str) -> None:
        torch = importlib.import_module("torch")  # its threads would disturb the jobs before
        samples = tifffile.imread(source)
        with torch.inference_mode():
            result = work(torch, torch.from_numpy(samples.astype("f4", copy=False)).to(device))
            if samples.dtype.kind == "u":
                result = result.clamp(0, np.iinfo(samples.dtype).max).round()
        pixels = result.contiguous().cpu().numpy().astype(samples.dtype, copy=False)
        planes = "contig" if source == "features.tif" else None
        tifffile.imwrite(output, pixels, photometric="minisblack", planarconfig=planes)

    return {"PyTorch": contender} if is_installed("torch") else {}


def richardson_lucy(fft: Any, observed: Array, psf: Array, iterations: int) -> Array:
    """The PSF has odd sides and is symmetric, so it is its own adjoint. Edges are reflected."""
    reflected = [np.pad(np.arange(n), k // 2, "symmetric") for n, k in zip(observed.shape, psf.shape)]
    lengths = [importlib.import_module("scipy.fft").next_fast_len(len(each), True) for each in reflected]
    spectrum = fft.rfftn(psf, lengths)

    def blurred(volume: Array) -> Array:
        padded = volume[reflected[0]][:, reflected[1]][:, :, reflected[2]]
        whole = fft.irfftn(fft.rfftn(padded, lengths) * spectrum, lengths)
        return whole[tuple(slice(k - 1, len(each)) for k, each in zip(psf.shape, reflected))]

    estimate = observed
    for _ in range(iterations):
        estimate = estimate * blurred(observed / blurred(estimate).clip(1e-3))
    return estimate


def deconvolution(iterations: int) -> Callable[[Arrays, Array], Array]:
    return lambda arrays, stack: richardson_lucy(arrays.fft, stack, arrays.xp.load("psf.npy"), iterations)


def torch_deconvolution(iterations: int) -> Callable[[Any, Array], Array]:
    return lambda torch, stack: richardson_lucy(torch.fft, stack, stack.new_tensor(np.load("psf.npy")), iterations)


def torch_layers(count: int) -> Callable[[Any, Array], Array]:
    def work(torch: Any, pixels: Array) -> Array:
        weights = pixels.new_tensor(np.load("layer.npy")).contiguous(memory_format=torch.channels_last)
        batch = pixels.movedim(2, 0).unsqueeze(0)
        for index in range(count):
            batch = torch.conv2d(batch.relu_() if index else batch, weights, padding=1)
        return batch.squeeze(0).movedim(0, 2)

    return work


def torch_trilinear(torch: Any, stack: Array) -> Array:
    return torch.nn.functional.interpolate(stack[None, None], scale_factor=1.5, mode="trilinear").squeeze()


def gabor_waves(wavelengths: tuple[int, ...], angles: int) -> list[tuple[Array, Array]]:
    """The complex weights across and down of each kernel of a bank."""
    waves = []
    for wavelength in wavelengths:
        sigma = 0.56 * wavelength
        offsets = np.arange(-np.ceil(3 * sigma), np.ceil(3 * sigma) + 1)
        envelope = np.exp(-0.5 * (offsets / sigma) ** 2)
        phases = 2j * np.pi * offsets / wavelength
        for angle in np.arange(angles) * np.pi / angles:
            across, down = (envelope / envelope.sum() * np.exp(phases * turn(angle)) for turn in (np.cos, np.sin))
            waves.append((across.astype("c8"), down.astype("c8")))
    return waves


def gabor_bank(waves: list[tuple[Array, Array]]) -> Callable[[Arrays, Array], Array]:
    def work(arrays: Arrays, image: Array) -> Array:
        xp, along = arrays.xp, arrays.ndimage.correlate1d
        strongest = xp.zeros_like(image)
        for across, down in waves:
            strongest = xp.maximum(strongest, abs(along(along(image, xp.asarray(across), 1), xp.asarray(down), 0)))
        return strongest

    return work


def torch_gabor_bank(waves: list[tuple[Array, Array]]) -> Callable[[Any, Array], Array]:
    """Its edges are zeros, which is PyTorch's quickest."""

    def work(torch: Any, image: Array) -> Array:
        strongest = torch.zeros_like(image)
        for across, down in waves:
            first = image.new_tensor(np.array([[across.real], [across.imag]])).unsqueeze(2)
            second = image.new_tensor(np.array([[down.real, -down.imag], [down.imag, down.real]])).unsqueeze(3)
            parts = torch.conv2d(torch.conv2d(image[None], first, padding="same"), second, padding="same")
            strongest = torch.maximum(strongest, torch.hypot(*parts))
        return strongest

    return work
