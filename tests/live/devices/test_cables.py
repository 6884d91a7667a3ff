"""Device selection on Windows and macOS.

The lists are what `python -m sounddevice` printed for users who posted it in public, or are put together from
such lines where marked. `>` is the default input, `<` the default output and `*` both.
"""

import re

import pytest

from streamsam.live.devices import cable
from streamsam.live.devices.system import DeviceError, NoServer

WINDOWS_CABLE_ONLY = """
   0 Microsoft Sound Mapper - Input, MME (2 in, 0 out)
>  1 CABLE Output (VB-Audio Virtual , MME (2 in, 0 out)
   2 Microsoft Sound Mapper - Output, MME (0 in, 2 out)
<  3 CABLE Input (VB-Audio Virtual C, MME (0 in, 2 out)
   4 Primary Sound Capture Driver, Windows DirectSound (2 in, 0 out)
   5 CABLE Output (VB-Audio Virtual Cable), Windows DirectSound (2 in, 0 out)
   6 Primary Sound Driver, Windows DirectSound (0 in, 2 out)
   7 CABLE Input (VB-Audio Virtual Cable), Windows DirectSound (0 in, 2 out)
   8 CABLE Input (VB-Audio Virtual Cable), Windows WASAPI (0 in, 2 out)
   9 CABLE Output (VB-Audio Virtual Cable), Windows WASAPI (2 in, 0 out)
  10 CABLE Output (VB-Audio Point), Windows WDM-KS (8 in, 0 out)
  11 Speakers (VB-Audio Point), Windows WDM-KS (0 in, 8 out)
"""
WINDOWS_NO_CABLE = """
   0 Microsoft Sound Mapper - Output, MME (0 in, 2 out)
<  1 Speakers (High Definition Audio, MME (0 in, 2 out)
   2 Primary Sound Driver, Windows DirectSound (0 in, 2 out)
   3 Speakers (High Definition Audio Device), Windows DirectSound (0 in, 2 out)
   4 Speakers (High Definition Audio Device), Windows WASAPI (0 in, 2 out)
   5 SPDIF Out (HD Audio SPDIF out), Windows WDM-KS (0 in, 2 out)
"""
WINDOWS_PUT_TOGETHER = """
   0 CABLE Input (VB-Audio Virtual C, MME (0 in, 2 out)
   1 CABLE In 16ch (VB-Audio Virtual Cable), Windows WASAPI (0 in, 2 out)
   2 CABLE-A Input (VB-Audio Cable A), Windows WASAPI (0 in, 2 out)
<  3 CABLE Input (VB-Audio Virtual Cable), Windows WASAPI (0 in, 2 out)
   4 Altavoces (Yeti X), Windows WASAPI (0 in, 2 out)
>  5 CABLE Output (VB-Audio Virtual Cable), Windows WASAPI (2 in, 0 out)
   6 麦克风阵列 (Realtek(R) Audio), Windows WASAPI (2 in, 0 out)
"""
MAC = """
  0 iPhone Y Microphone, Core Audio (1 in, 0 out)
  1 BlackHole 2ch, Core Audio (2 in, 2 out)
> 2 MacBook Pro Microphone, Core Audio (1 in, 0 out)
< 3 MacBook Pro Speakers, Core Audio (0 in, 2 out)
  4 Microsoft Teams Audio, Core Audio (1 in, 1 out)
  5 rekordbox Aggregate Device, Core Audio (0 in, 2 out)
  6 ZoomAudioDevice, Core Audio (2 in, 2 out)
"""
MAC_CABLE_IS_DEFAULT = """
  0 DELL U2515H, Core Audio (0 in, 2 out)
* 1 BlackHole 2ch, Core Audio (2 in, 2 out)
  2 MacBook Pro Microphone, Core Audio (1 in, 0 out)
  3 MacBook Pro Speakers, Core Audio (0 in, 2 out)
  4 ZoomAudioDevice, Core Audio (2 in, 2 out)
  5 Speakers + BlackHole, Core Audio (0 in, 2 out)
"""
MAC_JOINED_OUTPUT = """
  0 BlackHole 2ch, Core Audio (2 in, 2 out)
> 1 MacBook Airのマイク, Core Audio (1 in, 0 out)
  2 MacBook Airのスピーカー, Core Audio (0 in, 2 out)
  4 Microsoft Teams Audio, Core Audio (2 in, 2 out)
< 5 複数出力装置, Core Audio (0 in, 2 out)
"""


def survey(listing):
    devices, apis = [], {}
    for mark, name, api, ins, outs in re.findall(
        r"(?m)^(.) +\d+ (.+), (.+) \((\d+) in, (\d+) out\)", listing
    ):
        entry = apis.setdefault(
            api, {"name": api, "devices": [], "default_input_device": -1, "default_output_device": -1}
        )
        entry["devices"].append(len(devices))
        entry |= {
            f"default_{kind}_device": len(devices)
            for kind, m in [("input", ">*"), ("output", "<*")]
            if mark in m
        }
        devices.append({"name": name, "max_input_channels": int(ins), "max_output_channels": int(outs)})
    return cable.survey(devices, list(apis.values()))


@pytest.mark.parametrize("listing", [WINDOWS_CABLE_ONLY, WINDOWS_PUT_TOGETHER])
def test_windows_plays_to_vb_cable_under_its_whole_name(listing):
    output, other_end = cable.find_cable(survey(listing), "win32")
    assert output.name == "CABLE Input (VB-Audio Virtual Cable)"
    assert other_end == "CABLE Output (VB-Audio Virtual Cable)"


@pytest.mark.parametrize("listing", [MAC, MAC_CABLE_IS_DEFAULT, MAC_JOINED_OUTPUT])
def test_macos_plays_to_blackhole(listing):
    output, other_end = cable.find_cable(survey(listing), "darwin")
    assert output.name == other_end == "BlackHole 2ch"


def test_a_missing_cable_says_how_to_install_one():
    with pytest.raises(DeviceError, match=r"vb-audio\.com"):
        cable.find_cable(survey(WINDOWS_NO_CABLE), "win32")
    with pytest.raises(DeviceError, match="brew install blackhole-2ch"):
        cable.find_cable(survey(MAC.replace("BlackHole 2ch", "Other")), "darwin")
    with pytest.raises(NoServer, match="pipewire-pulse"):
        cable.find_cable(survey(MAC), "linux")


def test_the_cable_is_never_the_input_even_as_the_default():
    assert survey(MAC).microphone(None).name == "MacBook Pro Microphone"
    assert survey(WINDOWS_PUT_TOGETHER).microphone(None).name == "麦克风阵列 (Realtek(R) Audio)"
    with pytest.raises(DeviceError, match="no microphone is found"):
        survey(WINDOWS_CABLE_ONLY).microphone(None)
    with pytest.raises(DeviceError, match=r"(?s)not a microphone.*MacBook Pro Microphone"):
        survey(MAC_CABLE_IS_DEFAULT).microphone(None)
    with pytest.raises(DeviceError, match="own output"):
        survey(MAC).microphone("blackhole 2ch")


def test_what_is_played_to_the_user_never_goes_where_the_call_may_hear_it():
    assert survey(MAC).speakers().name == "MacBook Pro Speakers"
    assert survey(WINDOWS_PUT_TOGETHER).speakers().name == "Altavoces (Yeti X)"
    for listing in (MAC_CABLE_IS_DEFAULT, MAC_JOINED_OUTPUT):
        with pytest.raises(DeviceError, match="default output"):
            survey(listing).speakers()


@pytest.mark.parametrize(
    "role",
    ["Speakers", "Altavoces", "Haut-parleurs", "扬声器", "CABLE In 16 Ch", "CABLE In 16ch", "My own name"],
)
@pytest.mark.parametrize(
    "driver", ["VB-Audio Virtual Cable", "2- VB-Audio Virtual Cable", "VB-Audio Cable B"]
)
def test_vb_cable_is_known_under_any_name_and_never_taken_for_loudspeakers(role, driver):
    found = survey(f"""
<  0 {role} ({driver}), Windows WASAPI (0 in, 2 out)
   1 Speakers (Realtek(R) Audio), Windows WASAPI (0 in, 2 out)
>  2 Línea ({driver}), Windows WASAPI (2 in, 0 out)
   3 Microphone (Realtek(R) Audio), Windows WASAPI (2 in, 0 out)
   4 Voicemeeter Input (VB-Audio Voicemeeter VAIO), Windows WASAPI (0 in, 2 out)
""")
    output, other_end = cable.find_cable(found, "win32")
    assert (output.name, other_end) == (f"{role} ({driver})", f"Línea ({driver})")
    assert found.speakers().name == "Speakers (Realtek(R) Audio)"
    assert found.microphone(None).name == "Microphone (Realtek(R) Audio)"
    with pytest.raises(DeviceError, match="leads to the call"):
        found.speakers(output.name)
