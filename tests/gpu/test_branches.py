"""Jobs that share their launches, as a batch's items do, against Pillow and SciPy."""

import io

import numpy as np
from PIL import Image
from scipy import ndimage
from support import BUILD
from support.batches import array_of, batch, photo

AS_BYTES = "?format=npy&depth=8&bundle=multipart"


def pixels(file):
    return np.asarray(Image.open(io.BytesIO(file)))


def test_jobs_of_different_sizes_and_kernels_keep_their_own_pixels(start_daemon, module):
    daemon = start_daemon(env={"FOVEA_BACKEND": "cuda", "FOVEA_CUDA_MODULE": module})
    plain = photo(256, 257, 1, quality=30)
    refused = plain[:-2] + bytes(40) + plain[-2:]  # so its job is run again, with libjpeg
    small = [photo(9, 7, 3), photo(20, 33, 4, "PNG"), photo(14, 5, 5, "PNG", "L")]
    files = [small[0], photo(260, 256, 2, mode="L"), refused, *small[1:]]
    parts = batch(daemon, f"invert{AS_BYTES}", files).parts().values()
    for file, part in zip(files, parts, strict=True):
        assert np.array_equal(array_of(part), 255 - pixels(file))

    # Between shared launches, each of these has a launch or a wait of its own.
    parts = batch(daemon, f"invert/dilate:radius=1/normalize{AS_BYTES}", small).parts().values()
    for file, part in zip(small, parts, strict=True):
        own = daemon.array("invert/dilate:radius=1/normalize", file, depth=8)
        assert np.array_equal(array_of(part), own)
    parts = batch(daemon, f"invert/median:radius=1/invert{AS_BYTES}", small).parts().values()
    for file, part in zip(small, parts, strict=True):
        assert np.array_equal(array_of(part), ndimage.median_filter(pixels(file), 3, axes=(0, 1)))
    assert daemon.get("/v1/device").json()["memory"]["gpu_used"] == 0


def test_a_shared_launch_that_fails_fails_the_batch(start_daemon):
    settings = {"FOVEA_BACKEND": "cuda", "FOVEA_CUDA_MODULE": BUILD / "fovea-cuda-shim.so"}
    daemon = start_daemon(env=settings | {"FOVEA_SHIM_ERROR": 1})
    reply = batch(daemon, "invert", [photo(9, 7), photo(8, 8)])
    assert (reply.status, "starting a kernel" in reply.json()["detail"]) == (500, True)
