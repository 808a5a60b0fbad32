"""Checkpoints: plain arrays and one JSON manifest in an .npz file. Loading runs no code.

An object that has state names its attributes in `STATE`.
"""

import json
import zipfile
from collections import deque
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from replay_study.errors import UserError
from replay_study.files import replacing

FORMAT_VERSION = 1
_SEQUENCES: dict[str, Callable[[Any], Any]] = {"list": list, "tuple": tuple, "set": set}


def encode(value: Any, arrays: dict[str, np.ndarray]) -> Any:
    """A description of `value` that JSON can hold; its arrays go into `arrays`, uncopied."""
    if isinstance(value, np.ndarray | np.generic | bytes) and not isinstance(value, str):
        array = np.frombuffer(value, np.uint8) if isinstance(value, bytes) else np.asarray(value)
        if not array.dtype.hasobject:
            name = f"a{len(arrays)}"
            arrays[name] = array
            kind = "scalar" if isinstance(value, np.generic) else type(value).__name__
            return {kind: name}
    if value is None or isinstance(value, bool | int | float | str):
        return value
    if isinstance(value, np.random.Generator):
        return {"generator": value.bit_generator.state}
    if type(value) is dict:
        return {"dict": [[encode(k, arrays), encode(v, arrays)] for k, v in value.items()]}
    if type(value) is deque:
        return {"deque": [value.maxlen, [encode(item, arrays) for item in value]]}
    if type(value) in (list, tuple, set):
        return {type(value).__name__: [encode(item, arrays) for item in value]}
    if hasattr(value, "STATE"):
        return {"object": {name: encode(getattr(value, name), arrays) for name in value.STATE}}
    raise UserError(
        f"a checkpoint cannot hold a {type(value).__name__}; keep a rule's state in numbers, "
        "strings, arrays, and lists, tuples, sets, deques or dicts of them"
    )


def _restore(target: Any, attributes: dict[str, Any], arrays: Mapping[str, np.ndarray]) -> Any:
    for name, saved in attributes.items():
        setattr(target, name, _decode(saved, vars(target).get(name), arrays))
    return target


def _decode(saved: Any, current: Any, arrays: Mapping[str, np.ndarray]) -> Any:
    """Objects and arrays are filled in place where they exist, as others hold views of them."""
    if not isinstance(saved, dict):
        return saved
    ((kind, content),) = saved.items()
    match kind:
        case "object":
            return _restore(current, content, arrays)
        case "ndarray":
            array = arrays[content]
            if not (isinstance(current, np.ndarray) and current.shape == array.shape):
                return array
            current[...] = array
            return current
        case "scalar":
            return arrays[content][()]
        case "bytes":
            return arrays[content].tobytes()
        case "generator":
            generator = np.random.default_rng()
            generator.bit_generator.state = content
            return generator
        case "dict":
            return {_decode(k, None, arrays): _decode(v, None, arrays) for k, v in content}
        case "deque":
            return deque((_decode(item, None, arrays) for item in content[1]), content[0])
    alike = isinstance(current, list) and len(current) == len(content)
    pairs = zip(content, current if alike else [None] * len(content), strict=True)
    return _SEQUENCES[kind](_decode(item, old, arrays) for item, old in pairs)


def save(path: Path, target: Any, conditions: dict[str, Any]) -> None:
    """`conditions` are what must be the same for the run to go on exactly."""
    arrays: dict[str, Any] = {}
    state = encode(target, arrays)
    manifest = {"format_version": FORMAT_VERSION, "conditions": conditions, "state": state}
    with replacing(path) as stream:
        np.savez(stream, manifest=np.frombuffer(json.dumps(manifest).encode(), np.uint8), **arrays)


def load(path: Path, target: Any, conditions: dict[str, Any]) -> None:
    """Fill a newly built `target` from the file."""
    try:
        with np.load(path, allow_pickle=False) as arrays:
            if arrays.zip.testzip():  # NumPy trusts an array's header, and may stop before the CRC
                raise zipfile.BadZipFile
            manifest = json.loads(arrays["manifest"].tobytes())
            if manifest["format_version"] > FORMAT_VERSION:
                raise UserError(f"{path} was written by a newer replay-study; upgrade to resume")
            for name, value in conditions.items():
                if (before := manifest["conditions"][name]) != value:
                    raise UserError(
                        f"{path} was trained with {name}={before}, not {value}; set that to go "
                        "on, or delete the file to start the run anew"
                    )
            _decode(manifest["state"], target, arrays)
    except (zipfile.BadZipFile, OSError, EOFError, ValueError, KeyError, RuntimeError) as e:
        raise UserError(
            f"{path} is damaged ({type(e).__name__}); delete it to start the run anew"
        ) from e
