"""Makes clean crops sound like calls, anew for each batch: a throat, a room, noise, a microphone, a level."""

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from streamsam.dsp.samples import SPEECH_RATE
from streamsam.training.features import power_of
from streamsam.training.revoice.spectra import BIN_HZ, BINS, Draws, spectra

ROOM_SAMPLES, MADE_UP_ROOMS = 8_000, 500
WINDOW_GAIN = 150  # from a sound's power to that of its spectra

_COSINES = np.cos(np.pi * np.arange(BINS)[:, None] * np.arange(BINS) / (BINS - 1))
_SMOOTH = torch.tensor(np.linalg.inv(_COSINES) * np.interp(np.arange(BINS), [22, 34], [1, 0]) @ _COSINES)
_MELS = torch.log1p(BIN_HZ / 700) / np.log1p(SPEECH_RATE / 2 / 700)
_RIPPLES = torch.stack([torch.cos(torch.pi * n * _MELS) / n**0.7 for n in range(1, 13)])


def nearer(response: Tensor) -> list[Tensor]:
    """A room's measured impulse response, as it would be at a few distances from which people call."""
    direct = int((response.abs() > 0.5 * response.abs().max()).int().argmax())
    response = F.pad(response[max(0, direct - 4) :], (0, ROOM_SAMPLES))[:ROOM_SAMPLES]
    rooms = (
        F.normalize(torch.cat([response[:40], echo * response[40:]]), dim=0) for echo in (0.5, 0.25, 0.12)
    )
    return [room for room in rooms if room[:40].square().sum() > 0.3]


def _made_up_rooms() -> Tensor:
    """Impulse responses whose high frequencies die sooner."""
    time, noise = torch.arange(ROOM_SAMPLES) / SPEECH_RATE, torch.randn(MADE_UP_ROOMS, ROOM_SAMPLES)
    noise *= 1 + 4 * (torch.rand_like(noise) < 0.01) * (time < 0.04)
    low, decays = F.avg_pool1d(noise[:, None], 5, 1, 2)[:, 0], time / Draws(noise).uniform(0.1, 0.8)[:, 0]
    tail = (low * 10 ** (-3 * decays) + (noise - low) * 10 ** (-4.5 * decays)) * (time > 0.002)
    tail = F.normalize(tail) * Draws(noise).gain(-15, 3)[:, 0]
    tail[:, 0] = 1
    return F.normalize(tail)


class Spoiler:
    def __init__(self, noise: Tensor, rooms: list[Tensor]) -> None:
        """`noise` is a long sound without speech, on the device; `rooms` are from `nearer`."""
        self._noise, self._rooms = noise, torch.stack([*_made_up_rooms(), *rooms]).to(noise.device)
        self._hz, self._ripples = BIN_HZ.to(noise.device), _RIPPLES.to(noise.device)
        self._smooth = _SMOOTH.to(self._hz)

    def __call__(self, sound: Tensor, hop: int, present: Tensor) -> Tensor:
        """(batch, samples) -> power spectra. `present`, (batch, frames, 1), is 0 where nobody is to speak."""
        draw, (count, samples), frames = Draws(sound), sound.shape, present.shape[1]
        size, room = 1 << (samples + ROOM_SAMPLES).bit_length(), torch.randint(len(self._rooms), (count,))
        echoed = torch.fft.irfft(torch.fft.rfft(sound, size) * torch.fft.rfft(self._rooms[room], size))
        sound = torch.where(draw.chance(0.35)[:, 0], echoed[:, :samples], sound)
        limit = torch.where(draw.chance(0.06), draw.uniform(0.08, 0.25), 9)[:, 0]
        spectrum = spectra(sound.clamp(-limit, limit), hop)[:, :frames]
        speech = _unit(torch.polar(self._another_throat(power_of(spectrum), draw).sqrt(), spectrum.angle()))

        places = (torch.randint(len(self._noise), (count, 1)) + torch.arange(samples)) % len(self._noise)
        noise = spectra(self._noise[places].float(), hop)[:, :frames]
        noise = _unit(noise * self._colour(count, 0.4)) * draw.chance(0.6) * draw.gain(-32, -5)
        hiss = (
            torch.randn_like(speech) * self._colour(count, 0.6) / (1 + self._hz / 200) ** draw.uniform(0, 1.3)
        )
        noise += _unit(hiss) * torch.where(draw.chance(0.3), draw.gain(-35, -8), draw.gain(-70, -35))
        babble = _unit(speech.roll(1, 0) + speech.roll(2, 0).flip(1) + speech.roll(3, 0).flip(1))
        noise += babble * (draw.chance(0.1) & (present.amin(1, True) > 0)) * draw.gain(-28, -13)
        wandering = F.interpolate(torch.randn(count, 1, 5).to(sound), frames, mode="linear").mT
        speech *= present * torch.exp(draw.uniform(0, 0.7) * wandering)
        return self._through_microphone(power_of(speech + noise), draw)

    def _colour(self, count: int, depth: float | Tensor) -> Tensor:
        return torch.exp(depth * (torch.randn(count, 1, len(_RIPPLES)).to(self._hz) @ self._ripples))

    def _another_throat(self, powers: Tensor, draw: Draws) -> Tensor:
        """Other formants and another pitch, or now and then a whisper."""
        logs, changed = torch.log(powers + 1e-9), draw.chance(0.65)
        envelope, length = logs @ self._smooth, draw.uniform(-0.16, 0.16) * changed
        harmonics = _stretched(logs - envelope, torch.exp(length + draw.uniform(-0.2, 0.2) * changed))
        breath = torch.log(_random_powers(logs) + 1e-6) - 2 * torch.log1p((650 / (self._hz + 30)) ** 2)
        return torch.exp(
            _stretched(envelope, length.exp()) + torch.where(draw.chance(0.04), breath, harmonics)
        )

    def _through_microphone(self, powers: Tensor, draw: Draws) -> Tensor:
        is_telephone = draw.chance(0.1)
        top_hz = torch.where(draw.chance(0.12), draw.uniform(4500, 7500), 9000)
        top_hz = torch.where(is_telephone, draw.uniform(3300, 3900), top_hz)
        bottom_hz = torch.where(is_telephone | draw.chance(0.2), draw.uniform(80, 350), 20)
        band = torch.sigmoid((top_hz - self._hz) / 40) / (1 + (bottom_hz / (self._hz + 5)) ** 6)
        powers = powers * self._colour(len(powers), draw.uniform(0, 1)) * band
        # Another program's gain control, and its denoiser.
        level = F.avg_pool1d(F.pad(powers.mean(2)[:, None], (24, 0), "replicate"), 25, 1).mT
        powers = powers * (level + 0.01) ** -(draw.chance(0.12) * draw.uniform(0.2, 0.7))
        floor = powers.median(1, keepdim=True).values * draw.uniform(0.1, 1)
        powers = torch.where(draw.chance(0.1), powers * (powers / (powers + floor + 1e-12)) ** 2, powers)
        return WINDOW_GAIN * (
            powers * draw.gain(-56, -12) ** 2 + _random_powers(powers) * draw.gain(-120, -90) ** 2
        )


def _stretched(rows: Tensor, factor: Tensor) -> Tensor:
    """Along frequency, by a factor for each item."""
    top, place = BINS - 1, torch.arange(BINS).to(rows) / factor
    place = torch.where(place > top, 2 * top - place, place).clamp(max=top - 0.001)
    below = place.long().expand_as(rows)
    return torch.lerp(rows.gather(2, below), rows.gather(2, below + 1), place % 1)


def _unit(spectrum: Tensor) -> Tensor:
    return spectrum * (power_of(spectrum).mean((1, 2), keepdim=True) + 1e-9).rsqrt()


def _random_powers(like: Tensor) -> Tensor:
    return torch.empty_like(like).exponential_()
