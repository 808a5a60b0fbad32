"""One run's frames: stored once, counted by reference, and compressed if there are many."""

from typing import Any

import numpy as np
import zstandard

from replay_study.kernels import threadable

BLANK = 0  # the id of the zeros that pad a stack at an episode's start; never freed
DICTIONARY_FRAMES = 1_000
DICTIONARY_BYTES = 64 * 1024


@threadable
def _interleave(frames: np.ndarray, rows: np.ndarray, stacks: np.ndarray) -> None:
    """frames [N, P] uint8 and rows [B, 4] give stacks [B, P] uint32: four channels a pixel."""
    for index in range(len(rows)):
        first, second = frames[rows[index, 0]], frames[rows[index, 1]]
        third, fourth = frames[rows[index, 2]], frames[rows[index, 3]]
        stack = stacks[index]
        for pixel in range(len(stack)):
            low = np.uint32(first[pixel]) | np.uint32(second[pixel]) << np.uint32(8)
            high = np.uint32(third[pixel]) | np.uint32(fourth[pixel]) << np.uint32(8)
            stack[pixel] = np.uint32(low) | np.uint32(high) << np.uint32(16)


def _train_dictionary(frames: list[bytes]) -> zstandard.ZstdCompressionDict:
    # Fixed k and d skip zstd's slow search for them.
    return zstandard.train_dictionary(DICTIONARY_BYTES, list(frames), k=1024, d=8, level=3)


class RawFrames:
    """Pages are touched only as ids are used, so room for the worst case costs nothing."""

    STATE = ("used",)

    def __init__(self, most_frames: int, pixels: int) -> None:
        self._frames = np.zeros((most_frames, pixels), np.uint8)
        self._high = 1

    def put(self, frame_id: int, frame: np.ndarray) -> None:
        self._frames[frame_id] = frame
        self._high = max(self._high, frame_id + 1)

    def drop(self, frame_id: int) -> None:
        pass

    def fetch(self, ids: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Frames [N, P], and the row among them of each of `ids`."""
        return self._frames, ids

    @property
    def used(self) -> np.ndarray:
        return self._frames[: self._high]

    @used.setter
    def used(self, frames: np.ndarray) -> None:
        self._high = len(frames)
        self._frames[: self._high] = frames


class CompressedFrames:
    """Lossless. The run's first frames are kept whole until they have trained a dictionary."""

    STATE = ("packed",)

    def __init__(self, pixels: int) -> None:
        self._pixels = pixels
        self._blobs = [bytes(pixels)]
        self._samples: list[bytes] = []
        self._use(b"")

    def _use(self, dictionary: bytes) -> None:
        self._dictionary = dictionary
        self._compress: Any = bytes
        self._decompress: Any = bytes
        if dictionary:
            shared = zstandard.ZstdCompressionDict(dictionary)
            self._compress = zstandard.ZstdCompressor(dict_data=shared).compress
            self._decompress = zstandard.ZstdDecompressor(dict_data=shared).decompress

    def _pack(self, frame: bytes) -> bytes:
        # Copied because the compressor's result keeps its worst-case allocation.
        return bytes(memoryview(self._compress(frame)))

    def put(self, frame_id: int, frame: np.ndarray) -> None:
        if frame_id == len(self._blobs):
            self._blobs.append(b"")
        self._blobs[frame_id] = self._pack(frame.tobytes())
        if not self._dictionary:
            self._samples.append(self._blobs[frame_id])
            if len(self._samples) == DICTIONARY_FRAMES:
                self._use(_train_dictionary(self._samples).as_bytes())
                self._blobs = [blob and self._pack(blob) for blob in self._blobs]
                self._samples = []

    def drop(self, frame_id: int) -> None:
        self._blobs[frame_id] = b""

    def fetch(self, ids: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        distinct, rows = np.unique(ids, return_inverse=True)
        joined = b"".join([self._decompress(self._blobs[i]) for i in distinct.tolist()])
        return np.frombuffer(joined, np.uint8).reshape(-1, self._pixels), rows.reshape(ids.shape)

    @property
    def packed(self) -> dict[str, Any]:
        return {
            "dictionary": self._dictionary,
            "samples": b"".join(self._samples),
            "blobs": b"".join(self._blobs),
            "lengths": np.fromiter(map(len, self._blobs), np.int64),
        }

    @packed.setter
    def packed(self, saved: dict[str, Any]) -> None:
        self._use(saved["dictionary"])
        samples, size = saved["samples"], self._pixels
        self._samples = [samples[start : start + size] for start in range(0, len(samples), size)]
        ends = np.cumsum(saved["lengths"]).tolist()
        self._blobs = [saved["blobs"][a:b] for a, b in zip([0, *ends], ends, strict=False)]


class FrameStore:
    """The newest `recent_frames` are held for the transitions that are still to come."""

    STATE = ("_storage", "references", "_free", "_high", "_recent")

    def __init__(self, pixels: int, most_frames: int, recent_frames: int, compress: bool) -> None:
        most_frames += recent_frames + 2
        self.pixels = pixels
        self._storage = CompressedFrames(pixels) if compress else RawFrames(most_frames, pixels)
        self.references = np.zeros(most_frames, np.int32)
        self._free: list[int] = []
        self._high = 1
        self._recent = [BLANK] * recent_frames

    def add(self, frame: np.ndarray) -> int:
        """Store `frame` [P] and return its id."""
        if not self._free:
            self._free.append(self._high)
            self._high += 1
        frame_id = self._free.pop()
        self._storage.put(frame_id, frame)
        self.retain([frame_id])
        self._recent.append(frame_id)
        self.release([self._recent.pop(0)])
        return frame_id

    def retain(self, ids: list[int]) -> None:
        for frame_id in ids:
            if frame_id != BLANK:
                self.references[frame_id] += 1

    def release(self, ids: list[int]) -> None:
        for frame_id in ids:
            if frame_id != BLANK:
                self.references[frame_id] -= 1
                if not self.references[frame_id]:
                    self._storage.drop(frame_id)
                    self._free.append(frame_id)

    def stack(self, ids: np.ndarray, *outputs: np.ndarray) -> None:
        """Fill each of K `outputs` [B, height, width, 4] from `ids` [K, B, 4]."""
        frames, rows = self._storage.fetch(ids)
        for index, output in enumerate(outputs):
            _interleave(frames, rows[index], output.view("<u4").reshape(len(output), -1))

    def held(self) -> np.ndarray:
        """The ids of the frames that stored transitions need."""
        references = self.references[: self._high].copy()
        references[self._recent] -= 1
        return np.flatnonzero(references > 0)

    def compressed_bytes(self) -> int:
        """What the held frames take under zstd, from at most 2,000 spread evenly among them."""
        ids = self.held()
        frames, rows = self._storage.fetch(ids[:: len(ids) // 2_000 + 1])
        sample = [frames[row].tobytes() for row in rows]
        if len(sample) < 20:  # too few to train a dictionary on
            return sum(len(zstandard.compress(frame)) for frame in sample)
        # Trained on one half and measured on the other, as later frames are in a real store.
        dictionary = _train_dictionary(sample[::2])
        compressor = zstandard.ZstdCompressor(dict_data=dictionary)
        mean_bytes = np.mean([len(compressor.compress(frame)) for frame in sample[1::2]])
        return round(mean_bytes * len(ids)) + len(dictionary)
