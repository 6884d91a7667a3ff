"""Headless Chromium as a call app: a page that records a microphone whenever it is asked to."""

import queue
import shutil
import subprocess
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import psutil
from scipy.signal import resample_poly

from streamsam.dsp.samples import Samples
from streamsam.errors import StreamSamError
from tests.rigs.sound_server import RATE, SoundServer

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
PATIENCE_S = 120
_FLAGS = (
    *("--headless", "--no-sandbox", "--disable-gpu", "--disable-dev-shm-usage", "--no-first-run"),
    *("--use-fake-ui-for-media-stream", "--disable-background-networking", "--disable-component-update"),
    *("--no-proxy-server", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"),
)
# The track's frames are read from the first on, with none of the browser's own processing.
_PAGE = b"""<!doctype html><script type="module">
while (true) {
  const [seconds, label] = (await (await fetch("/next")).text()).split("\\n");
  try {
    const audio = {echoCancellation: false, noiseSuppression: false, autoGainControl: false};
    const devices = (await navigator.mediaDevices.enumerateDevices()).filter(d => d.kind === "audioinput");
    const chosen = devices.find(d => d.label === label);
    if (label && !chosen) throw new Error(label + " is not among: " + devices.map(d => d.label));
    if (chosen) audio.deviceId = {exact: chosen.deviceId};
    const [track] = (await navigator.mediaDevices.getUserMedia({audio})).getAudioTracks();
    const frames = new MediaStreamTrackProcessor({track, maxBufferSize: 1000}).readable.getReader();
    const blocks = [];
    let rate;
    for (let heard = 0; heard < seconds; ) {
      const {value} = await frames.read(), block = new Float32Array(value.numberOfFrames);
      rate = value.sampleRate;
      value.copyTo(block, {planeIndex: 0, format: "f32-planar"});
      heard += value.numberOfFrames / value.sampleRate;
      value.close();
      blocks.push(block);
    }
    track.stop();
    await fetch("/sound?" + rate, {method: "POST", body: new Blob(blocks)});
  } catch (error) {
    await fetch("/error", {method: "POST", body: String(error)});
  }
}
</script>"""


@contextmanager
def browser(server: SoundServer) -> Iterator[Callable[[str | None, float], Samples]]:
    """Gives `record(label, seconds)`, which opens that microphone, or for None the default one."""
    wishes: queue.SimpleQueue[bytes] = queue.SimpleQueue()
    posts: queue.SimpleQueue[tuple[str, bytes]] = queue.SimpleQueue()

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self) -> None:
            body = wishes.get() if self.path == "/next" else _PAGE
            self.send_response(200)
            self.send_header("Content-Type", "text/html")
            self.end_headers()
            self.wfile.write(body)

        def do_POST(self) -> None:
            posts.put((self.path, self.rfile.read(int(self.headers["Content-Length"]))))
            self.send_response(204)
            self.end_headers()

        def log_message(self, *_: object) -> None:
            pass

    def record(label: str | None, seconds: float) -> Samples:
        wishes.put(f"{seconds}\n{label or ''}".encode())
        path, body = posts.get(timeout=PATIENCE_S)
        kind, _, rate = path.partition("?")
        if kind != "/sound":
            raise StreamSamError(f"Chromium cannot record: {body.decode()}")
        return resample_poly(np.frombuffer(body, "<f4"), RATE, int(rate)).astype(np.float32)

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as web:
        threading.Thread(target=web.serve_forever, daemon=True).start()
        profile, address = server.folder / "chromium", f"http://127.0.0.1:{web.server_port}/"
        command = [CHROMIUM, *_FLAGS, f"--user-data-dir={profile}", address]
        chromium = psutil.Process(server.spawn(command, stderr=subprocess.DEVNULL).pid)
        try:
            yield record
        finally:
            for process in [*chromium.children(recursive=True), chromium]:
                with suppress(psutil.NoSuchProcess):
                    process.kill()
            web.shutdown()
