"""The two networks: a finder that votes for boxes, and a tracer that outlines one box."""

from __future__ import annotations

from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn import functional


class Convolution(nn.Module):
    """Convolution and batch normalisation. The weights are kept as a matrix, for Muon."""

    def __init__(self, inputs: int, outputs: int, size: int = 3, stride: int = 1) -> None:
        super().__init__()
        self.shape, self.stride = (outputs, size, size, inputs), stride
        fan_in = size * size * inputs
        self.matrix = nn.Parameter(torch.randn(outputs, fan_in) / fan_in**0.5)
        self.norm = nn.BatchNorm2d(outputs)

    def forward(self, planes: Tensor) -> Tensor:
        weight = self.matrix.view(self.shape).permute(0, 3, 1, 2)
        padding = (self.shape[1] - 1) // 2
        return self.norm(functional.conv2d(planes, weight, None, self.stride, padding))


class Residual(Convolution):
    """A convolution added to its own input."""

    def __init__(self, width: int) -> None:
        super().__init__(width, width)

    def forward(self, planes: Tensor) -> Tensor:
        return functional.relu(planes + super().forward(planes), inplace=True)


class UNet(nn.Module):
    """Halves the picture once for each of `widths`, then climbs back to the level `finest`."""

    def __init__(
        self, inputs: int, widths: tuple[int, ...], depths: tuple[int, ...], finest: int
    ) -> None:
        super().__init__()
        self.down = nn.ModuleList(
            nn.Sequential(
                # An even kernel keeps each cell centred on the pixels that it stands for.
                Convolution(before, width, size=4 if before == inputs else 2, stride=2),
                nn.ReLU(inplace=True),
                *(Residual(width) for _ in range(depth)),
            )
            for (before, width), depth in zip(pairwise((inputs, *widths)), depths, strict=True)
        )
        climb = list(pairwise(widths[finest:][::-1]))
        self.narrow = nn.ModuleList(Convolution(coarse, fine, size=1) for coarse, fine in climb)
        self.up = nn.ModuleList(Residual(fine) for _, fine in climb)

    def descend(self, planes: Tensor) -> list[Tensor]:
        levels = []
        for stage in self.down:
            levels.append(planes := stage(planes))
        return levels

    def climb(self, levels: list[Tensor]) -> Tensor:
        planes = levels[-1]
        for narrow, up, level in zip(self.narrow, self.up, levels[-2::-1], strict=False):
            planes = up(level + functional.interpolate(narrow(planes), scale_factor=2.0))
        return planes


class Finder(UNet):
    """For each cell of a picture: is it on a valve, and what is that valve's box?

    The seven planes are a logit, the offset to the box's centre (x, y), the logarithms of its
    length and width, and the cosine and sine of twice its angle.
    """

    def __init__(self) -> None:
        super().__init__(1, (16, 32, 64, 96, 96), (0, 1, 2, 2, 2), finest=1)
        self.head = nn.Conv2d(32, 7, 1)

    def forward(self, picture: Tensor) -> Tensor:
        return self.head(self.climb(self.descend(picture)))


class Tracer(UNet):
    """For one view: the whole valve that it is centred on, hidden parts included.

    Returns the mask's logits, and three more: that there is a valve, that the mask fits it, and
    that another valve overlaps it.
    """

    def __init__(self) -> None:
        super().__init__(4, (16, 48, 64, 128), (1, 1, 2, 3), finest=0)
        self.context = nn.Linear(128, 128)
        self.head = nn.Conv2d(16, 4, 3, padding=1)
        self.survey = nn.Sequential(
            Convolution(128, 128, size=2, stride=2), nn.ReLU(), Residual(128)
        )
        self.judge = nn.Sequential(nn.Linear(128 + 32, 64), nn.ReLU(), nn.Linear(64, 3))

    def forward(self, view: Tensor) -> tuple[Tensor, Tensor]:
        # Convolutions cannot tell where the middle is unless they are given coordinates.
        ones = torch.ones_like(view[:, :1])
        ramps = [
            (ones.cumsum(axis) - 0.5) / ones.sum(axis, keepdim=True) * 4 - 2 for axis in (2, 3)
        ]
        planes = torch.cat([view, *ramps], dim=1).contiguous(memory_format=torch.channels_last)
        levels = self.descend(planes)
        summary = self.survey(levels[-1]).mean((2, 3))
        levels[-1] = levels[-1] + self.context(summary)[:, :, None, None]
        features = self.climb(levels)
        cells = self.head(features)
        # How much of the mask is undecided says most about whether it fits.
        belief = cells.detach().mean(1, keepdim=True).sigmoid()
        clues = [
            (features * weight).mean((2, 3)) for weight in (belief, 20 * belief * (1 - belief))
        ]
        verdicts = self.judge(torch.cat([summary, *clues], dim=1))
        return functional.pixel_shuffle(cells, 2)[:, 0], verdicts
