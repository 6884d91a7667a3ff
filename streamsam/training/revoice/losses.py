"""What good output is: near the label, with the words in it, like the stock voice, and of no speaker."""

from collections.abc import Mapping
from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from streamsam.engines.revoice.features import APERIODICITY, ENVELOPE, FEATURES, LOG_PITCH, VOICING
from streamsam.training.precision import mixed_precision
from streamsam.training.revoice.content import Content, content_distance, listen
from streamsam.training.revoice.data.voiceprints import VOICEPRINT
from streamsam.training.revoice.networks.teacher_and_head import Network
from streamsam.training.revoice.spectra import Draws, mean_over_speech
from streamsam.training.revoice.spoken import spoken
from streamsam.training.whisper import WhisperEncoder

SPIED_LAYERS = (2, 5)


@dataclass(frozen=True)
class Answer:
    """A network's work on some crops, beside the truth. Frames are 10 ms, and steps 20 ms."""

    output: Tensor  # (crops, frames, FEATURES), standardised
    labels: Tensor  # the same
    speech: Tensor  # (crops, steps): how much each is speech
    content: Tensor  # (crops, steps, CONTENT), of the clean sound
    voiceprints: Tensor  # (crops, steps, VOICEPRINT)
    guess: Tensor | None = None  # at the content


def feature_distance(guess: Tensor, truth: Tensor) -> Tensor:
    """Between standardised features. Mostly the envelope: its points, its slopes, and its changes in time."""
    error = guess.float() - truth
    envelope = error[..., ENVELOPE]
    slopes, changes = envelope[..., 3:] - envelope[..., :-3], envelope.diff(dim=1)
    shape = envelope.abs().mean() + 1.5 * slopes.abs().mean() + changes.abs().mean()
    source = 0.1 * error[..., APERIODICITY].abs().mean() + 0.15 * error[..., LOG_PITCH].abs().mean()
    return shape + source + 0.2 * error[..., VOICING].square().mean()


class Critic(nn.Module):
    """Tells 0.2 s of the stock voice's envelope from ours."""

    def __init__(self) -> None:
        super().__init__()
        sizes = (4 * (2 * ENVELOPE.stop - 1), 4 * 256, 3 * 256)
        self.layers, self.out = nn.ModuleList(nn.Linear(size, 256) for size in sizes), nn.Linear(256, 1)

    def forward(self, envelopes: Tensor) -> Tensor:
        x = 0.5 * envelopes[:, 1:-1] + 0.25 * (envelopes[:, :-2] + envelopes[:, 2:])
        x = x + 0.03 * torch.randn_like(x)
        x = torch.cat([x, 4 * x.diff(dim=2)], -1)
        with mixed_precision(x.device.type):
            for layer, (size, stride) in zip(self.layers, [(4, 2), (4, 2), (3, 1)], strict=True):
                x = F.leaky_relu(layer(x.unfold(1, size, stride).flatten(2)), 0.2)
            return self.out(x).float()


class Spy(nn.Module):
    """Guesses the speaker's voiceprint from the output. The output wins if the guess is the average, zero."""

    def __init__(self, whisper_width: int) -> None:
        super().__init__()
        inputs = 4 * FEATURES + len(SPIED_LAYERS) * whisper_width
        self.layers = nn.Sequential(nn.Linear(inputs, 256), nn.GELU(), nn.Linear(256, 256), nn.GELU())
        self.out = nn.Linear(256, VOICEPRINT)

    def forward(self, output: Tensor, layers: list[Tensor], speech: Tensor) -> Tensor:
        near = F.pad(output, (0, 0, 1, 1)).unfold(1, 4, 2).flatten(2)
        heard = (F.layer_norm(layers[number], layers[number].shape[-1:]) for number in SPIED_LAYERS)
        with mixed_precision(output.device.type):
            x = self.layers(torch.cat([near, *heard], -1))
        return self.out(mean_over_speech(x.float(), speech))


class Listeners(nn.Module):
    """Whisper, the critic and the spy. The last two learn beside the network, as its rivals."""

    def __init__(self, whisper: WhisperEncoder, stock_voice: Tensor | None) -> None:
        """`stock_voice` is standardised envelopes, (frames, 80). Without them, the critic is idle."""
        super().__init__()
        self.whisper, self._stock_voice = whisper, stock_voice
        self.critic, self.spy = Critic(), Spy(whisper.width)

    def forward(
        self, network: Network, answer: Answer, content: Content
    ) -> tuple[dict[str, Tensor], dict[str, Tensor]]:
        """The network's losses, and the rivals'."""
        output, speech = answer.output, answer.speech
        layers = listen(self.whisper, spoken(network.features(output)))
        losses = {
            "words": content_distance(content(layers, speech), answer.content, speech),
            "speaker": self.spy(output, layers, speech).square().mean(),
        }
        who = mean_over_speech(answer.voiceprints, speech)
        spied = self.spy(output.detach(), [layer.detach() for layer in layers], speech)
        rivals = {"spy": (spied - who).square().mean() / (who.square().mean() + 1e-3)}
        if self._stock_voice is not None:
            ours = output[::2, :, ENVELOPE].detach()
            frames = torch.randint(len(self._stock_voice), (len(ours), 1)) + torch.arange(ours.shape[1])
            real = self._stock_voice[frames % len(self._stock_voice)] + Draws(ours).uniform(-0.1, 0.1)
            losses["voice"] = (self.critic(output[..., ENVELOPE]) - 1).square().mean()
            rivals["critic"] = (self.critic(real) - 1).square().mean() + self.critic(ours).square().mean()
        return losses, rivals


class Balance:
    """Weighs each loss so that its gradient at the output has a set share of the first loss's."""

    EARLY_STEPS, EVERY, RAMP_STEPS = 5, 20, 100

    def __init__(self, shares: Mapping[str, float]) -> None:
        self._shares = shares
        self.sizes: dict[str, float] = {}  # of the gradients

    def __call__(self, losses: Mapping[str, Tensor], output: Tensor, step: int) -> Tensor:
        first, *others = losses
        if others and (step < self.EARLY_STEPS or step % self.EVERY == 0):
            for name, loss in losses.items():
                size = torch.autograd.grad(loss, output, retain_graph=True)[0].norm().item()
                self.sizes[name] = 0.7 * self.sizes.get(name, size) + 0.3 * size
        ramp = min(1, (step + 1) / self.RAMP_STEPS)
        weights = {n: ramp * self._shares[n] * self.sizes[first] / (self.sizes[n] + 1e-12) for n in others}
        return losses[first] + sum(weight * losses[name] for name, weight in weights.items())
