"""torch's TensorBoard writer, which needs the `tensorboard` extra."""

from pathlib import Path
from typing import Any

from replay_study.errors import UserError


def open_writer(folder: Path) -> Any:
    try:
        from torch.utils.tensorboard import SummaryWriter
    except ImportError:
        raise UserError("--tensorboard needs its package: pip install tensorboard") from None
    # A resumed job writes its whole curve again, so readers drop what came before.
    return SummaryWriter(str(folder), purge_step=0)
