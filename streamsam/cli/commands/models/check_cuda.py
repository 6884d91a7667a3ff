"""`streamsam check-cuda`: does the GPU give the CPU's answers, and how fast?"""

from streamsam.cli.options import Commands
from streamsam.errors import StreamSamError
from streamsam.settings import Settings


def register(commands: Commands) -> None:
    parser = commands.add_parser("check-cuda", help="check the GPU against the CPU, and time both")
    parser.set_defaults(run=lambda _: report("cuda"))


def report(device: str) -> None:
    if not all([_report_pgd(device), _report_revoice(device)]):
        raise StreamSamError("CUDA does not agree with the CPU; use --device cpu")


def _report_revoice(device: str) -> bool:
    from streamsam.engines.revoice import cuda_check as check

    difference = check.envelope_difference_db(device)
    print(f"\nRevoice's envelopes differ from the CPU's by {difference:.2f} dB (limit {check.TOLERANCE_DB})")
    print("\n| device | calls | time taken, as a share of the sound's |\n|---|---|---|")
    for (where, calls), load in check.loads(Settings(device=device)).items():
        print(f"| {where} | {calls} | {load:.2f} |")
    return difference <= check.TOLERANCE_DB


def _report_pgd(device: str) -> bool:
    from streamsam.engines.spectral import cuda_check as check

    step, sound = check.step_difference_db(device), check.sound_difference(Settings(device=device))
    print(f"Gains after three steps differ from the CPU's by {step:.1e} dB (limit {check.STEP_TOLERANCE_DB})")
    print(f"The masked sample differs by {sound:.2%} of the perturbation (limit {check.SOUND_TOLERANCE:.0%})")
    print("\n| device | streams | steps | median ms | p99 ms | × real time |\n|---|---|---|---|---|---|")
    for t in check.timings(device):
        times = f"{t.median_ms:.3f} | {t.p99_ms:.3f} | {t.times_real_time:.0f}"
        print(f"| {t.device} | {t.streams} | {t.steps} | {times} |")
    return step <= check.STEP_TOLERANCE_DB and sound <= check.SOUND_TOLERANCE
