"""torchvision: nvJPEG both ways, with the picture on the card throughout."""

from typing import Any

import torch
import torchvision
from torch.nn import functional
from torchvision.io import ImageReadMode, decode_jpeg, encode_jpeg

from ..references import gaussian_taps

VERSION = torchvision.__version__

_taps: dict[int, Any] = {}


def _gaussian(picture: Any, sigma: int) -> Any:
    if sigma not in _taps:
        _taps[sigma] = torch.from_numpy(gaussian_taps(sigma)).cuda().repeat(3, 1, 1, 1)
    row = _taps[sigma]
    padded = functional.pad(picture, [row.shape[-1] // 2] * 4, mode="reflect")
    along_x = functional.conv2d(padded, row, groups=3)
    return functional.conv2d(along_x, row.reshape(3, 1, -1, 1), groups=3)


def process(file: bytes, step: str, value: int, form: str) -> bytes:
    data = torch.frombuffer(bytearray(file), dtype=torch.uint8)
    picture = decode_jpeg(data, ImageReadMode.RGB, device="cuda").unsqueeze(0).float()
    if step == "resize":
        size = round(picture.shape[2] * value / picture.shape[3]), value
        result = functional.interpolate(picture, size, mode="bicubic", antialias=True)
    else:
        result = _gaussian(picture, value)
    samples = result[0].round_().clamp_(0, 255).to(torch.uint8).contiguous()
    torch.cuda.synchronize()  # the encoder has a stream of its own
    encoded = encode_jpeg(samples, quality=85)
    return bytes(encoded.cpu().numpy().tobytes())
