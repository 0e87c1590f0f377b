"""The network in floating point. src/methods/nuclei/birth_map/weights.h has the same layers."""

import torch
from torch import Tensor, nn

# Side, stride, channels in and channels out.
LAYERS = [
    (4, 2, 3, 16),
    (4, 2, 16, 32),
    (3, 1, 32, 32),
    (2, 2, 32, 64),
    (3, 1, 64, 64),
    (3, 1, 64, 32),
    (3, 1, 32, 64),
    (3, 1, 48, 32),
    (3, 1, 32, 32),
]
# Layer JOIN reads the output of layer SKIP, and that of the layer before it at twice the size.
SKIP = 2
JOIN = 7
# For each cell: the score's logit, the offset to the centre in pixels, and the three marks.
OUTPUTS = 6
OUTPUT_SCALES = (2.0, 2.0, 2.0, 0.5, 0.25, 0.25)
OUTPUT_STARTS = (-3.5, 0.0, 0.0, 1.7, 0.0, 0.0)
# The network reads (byte - INPUT_ZERO) / INPUT_UNIT.
INPUT_ZERO = 160
INPUT_UNIT = 64


def unfold_cells(maps: Tensor) -> Tensor:
    """Twice the size, from channels that are ordered by row, column and then channel."""
    count, channels, height, width = maps.shape
    cells = maps.permute(0, 2, 3, 1).reshape(count, height, width, 2, channels // 2)
    doubled = cells.transpose(2, 3).reshape(count, 2 * height, 2 * width, channels // 4)
    return doubled.permute(0, 3, 1, 2)


class Network(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.convolutions = [
            nn.Conv2d(inputs, outputs, side, stride, (side - 1) // 2, bias=False)
            for side, stride, inputs, outputs in LAYERS
        ]
        self.norms = [nn.BatchNorm2d(layer[3], momentum=0.02) for layer in LAYERS]
        self.body = nn.ModuleList([*self.convolutions, *self.norms])
        self.head = nn.Conv2d(LAYERS[-1][3], 4 * OUTPUTS, 1)
        for parameter in self.head.parameters():
            nn.init.zeros_(parameter)

    def activations(self, pixels: Tensor) -> list[Tensor]:
        """Every layer's output, from bytes that are ordered by image, row, column and colour."""
        maps = (pixels.permute(0, 3, 1, 2).float() - INPUT_ZERO) / INPUT_UNIT
        outputs: list[Tensor] = []
        for index, (convolution, norm) in enumerate(
            zip(self.convolutions, self.norms, strict=True)
        ):
            if index == JOIN:
                maps = torch.cat([outputs[SKIP], unfold_cells(maps)], dim=1)
            maps = torch.relu_(norm(convolution(maps)))
            outputs.append(maps)
        return outputs

    def forward(self, pixels: Tensor) -> Tensor:
        cells = unfold_cells(self.head(self.activations(pixels)[-1])).contiguous().float()
        scales, starts = torch.tensor([OUTPUT_SCALES, OUTPUT_STARTS])[..., None, None].unbind()
        return cells * scales + starts
