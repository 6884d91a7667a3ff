"""A private session bus with a stand-in for the desktop's GlobalShortcuts portal."""

import subprocess
import threading
from contextlib import contextmanager, suppress

from jeepney import (
    DBusAddress,
    HeaderFields,
    MessageType,
    message_bus,
    new_error,
    new_method_return,
    new_signal,
)
from jeepney.io.blocking import open_dbus_connection

NAME, PATH = "org.freedesktop.portal.Desktop", "/org/freedesktop/portal/desktop"
SESSION = f"{PATH}/session/1_1/keys"
GTK_MODIFIERS = {"CTRL": "Control", "ALT": "Alt", "SHIFT": "Shift", "LOGO": "Super"}
# It names no folder of services, so that it can never start the machine's own portal.
CONFIG = """<busconfig><type>session</type><listen>unix:path={folder}/bus</listen><auth>EXTERNAL</auth>
<policy context="default"><allow send_destination="*"/><allow receive_sender="*"/><allow own="*"/></policy>
</busconfig>"""


@contextmanager
def private_bus(folder):
    (folder / "bus.conf").write_text(CONFIG.format(folder=folder))
    command = ["dbus-daemon", f"--config-file={folder / 'bus.conf'}", "--nofork", "--print-address"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as daemon:
        try:
            yield daemon.stdout.readline().strip()
        finally:
            daemon.terminate()


class MockPortal:
    """As version 1.21, it refuses a program that has not registered. It answers as `desktop` does."""

    desktop = "Plasma 6.5"
    grants = True  # what the user answers, if asked
    press = "Press {}"  # GNOME's sentence, in the user's language

    def __init__(self, address):
        self.app_id, self.wishes = None, {}
        self.keys = {}  # the description of each shortcut that the desktop remembers
        self._bus, self._ended = open_dbus_connection(address), False
        self._bus.send_and_get_reply(message_bus.RequestName(NAME))
        self._thread = threading.Thread(target=self._serve, daemon=True)
        self._thread.start()

    def end(self):
        if not self._ended:
            self._ended = True
            self._thread.join()
            self._bus.close()

    def key(self, member, description):
        """Send "Activated" or "Deactivated" for the shortcut that is described so."""
        name = next(name for name, wish in self.wishes.items() if wish["description"][1] == description)
        self._signal(PATH, "GlobalShortcuts", member, "osta{sv}", SESSION, name, 0, {})

    def assign(self, description):
        """As when the user gives every shortcut this key in the desktop's settings."""
        self.keys = dict.fromkeys(self.keys, description)
        self._signal(PATH, "GlobalShortcuts", "ShortcutsChanged", "oa(sa{sv})", SESSION, self._listed())

    def _serve(self):
        while not self._ended:
            with suppress(TimeoutError):
                call = self._bus.receive(timeout=0.05)
                if call.header.message_type == MessageType.method_call:
                    self._answer(call, call.header.fields[HeaderFields.member])

    def _answer(self, call, method):
        self._client, request = call.header.fields[HeaderFields.sender], f"{PATH}/request/1_1/{method}"
        if method == "Register":
            self.app_id = call.body[0]
            self._bus.send(new_method_return(call))
        elif not self.app_id:
            self._bus.send(new_error(call, "org.freedesktop.portal.Error.NotAllowed", "s", ("No app id",)))
        else:
            self._bus.send(new_method_return(call, "o", (request,)))
            self._signal(request, "Request", "Response", "ua{sv}", *self._respond(call, method))

    def _respond(self, call, method):
        if method == "CreateSession":
            return 0, {"session_handle": ("s", SESSION)}
        if method == "BindShortcuts":
            self.wishes = dict(call.body[1])
            new = {name: wish["preferred_trigger"][1] for name, wish in call.body[1] if name not in self.keys}
            if new and not self.grants:
                if self.desktop == "Plasma 6.6":  # it keeps them without keys, so as never to ask again
                    self.keys |= dict.fromkeys(new, "")
                return 1, {}
            self.keys |= {name: self._described(trigger) for name, trigger in new.items()}
            if self.desktop == "Plasma 6.4.0":
                return 0, {}
        return 2 if self.desktop == "GNOME 48.0" else 0, {"shortcuts": ("a(sa{sv})", self._listed())}

    def _listed(self):
        return [(name, {"trigger_description": ("s", words)}) for name, words in self.keys.items()]

    def _described(self, trigger):
        *held, name = trigger.split("+")
        if not name.isascii():  # no keysym has such a name
            return ""
        if self.desktop.startswith("GNOME"):
            return self.press.format("".join(f"<{GTK_MODIFIERS[word]}>" for word in held) + name)
        return "+".join([*map(str.capitalize, held), name.capitalize()])

    def _signal(self, path, interface, member, signature, *body):
        emitter = DBusAddress(path, interface=f"org.freedesktop.portal.{interface}")
        signal = new_signal(emitter, member, signature, body)
        signal.header.fields[HeaderFields.destination] = self._client
        self._bus.send(signal)
