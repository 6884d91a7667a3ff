"""Global keys on Wayland, through the desktop's GlobalShortcuts portal on D-Bus."""

from collections import deque
from collections.abc import Iterator
from typing import Any

from jeepney import DBusAddress, HeaderFields, MatchRule, Message, MessageType, message_bus, new_method_call
from jeepney.io.blocking import DBusConnection, open_dbus_connection
from streamsam_gui.desktop.entries import PORTAL_APP_ID
from streamsam_gui.keys.key import MUTE, NO_BUTTONS, TALK
from streamsam_gui.keys.portal_words import key_label, on_desktop, trigger
from streamsam_gui.keys.source import KeySource

from streamsam.errors import StreamSamError

LONGEST_HOLD_S = 60.0  # the portal cannot be asked whether a key is still down, and may lose its release
REPEAT_S = 1.0  # some desktops repeat a held key, which must not toggle mute again
ANSWER_S = 10.0
PORTAL_NAME, PORTAL_PATH = "org.freedesktop.portal.Desktop", "/org/freedesktop/portal/desktop"
SHORTCUTS = DBusAddress(PORTAL_PATH, PORTAL_NAME, "org.freedesktop.portal.GlobalShortcuts")
REGISTRY = DBusAddress(PORTAL_PATH, PORTAL_NAME, "org.freedesktop.host.portal.Registry")

Shortcuts = list[tuple[str, dict[str, Any]]]  # each id, and its details

_DESCRIPTIONS = {TALK: "Push to talk", MUTE: "Mute or unmute"}
_INSTEAD = "Instead, you can bind this command to a key in the desktop's settings: streamsam mute toggle"


def _settings_page() -> str:
    if on_desktop("KDE"):
        return "System Settings ▸ Keyboard ▸ Shortcuts ▸ StreamSAM"
    if on_desktop("GNOME"):
        return "Settings ▸ Apps ▸ StreamSAM ▸ Global Shortcuts"
    return "the desktop's settings for shortcuts"


class PortalKeys(KeySource):
    """The desktop asks the user to confirm the keys, and may bind others. They end with the connection."""

    _bus: DBusConnection
    _signals: deque[Message]
    _owner: str  # the portal's unique name on the bus

    def _listen(self) -> None:
        try:
            self._bus = open_dbus_connection("SESSION")
        except (KeyError, OSError) as error:
            raise StreamSamError(f"there is no session bus to reach the desktop by. {_INSTEAD}") from error
        with self._bus, self._bus.filter(MatchRule(type="signal"), queue=deque()) as self._signals:
            gone = MatchRule(type="signal", sender=message_bus.bus_name, member="NameOwnerChanged")
            gone.add_arg_condition(0, PORTAL_NAME)
            for rule in (gone, MatchRule(type="signal", sender=PORTAL_NAME, path_namespace=PORTAL_PATH)):
                self._bus.send_and_get_reply(message_bus.AddMatch(rule), timeout=ANSWER_S)
            # Portals from 1.21 on refuse a program without an id. Those before 1.20 refuse this call.
            register = new_method_call(REGISTRY, "Register", "sa{sv}", (PORTAL_APP_ID, {}))
            self._bus.send_and_get_reply(register, timeout=ANSWER_S)
            options = {"session_handle_token": ("s", "keys")}
            _, results = self._request("CreateSession", "a{sv}", options)
            if "session_handle" not in results:
                raise StreamSamError(f"the desktop's portal has refused StreamSAM. {_INSTEAD}")
            self._follow(results["session_handle"][1])

    def _follow(self, session: str) -> None:
        # A desktop remembers the key of each id, and ignores later wishes. So another key gets another id.
        actions = {
            f"{action}-{trigger(key)}": action for action, key in self._keys.items() if not key.is_button
        }
        wishes = [
            (
                name,
                {"description": ("s", _DESCRIPTIONS[a]), "preferred_trigger": ("s", trigger(self._keys[a]))},
            )
            for name, a in actions.items()
        ]
        self._announce(actions, self._bind(session, wishes))
        for member, path, body in self._news():
            if member == "Closed" and path == session:
                raise StreamSamError("the desktop has taken the keys back. Set them again")
            if member == "ShortcutsChanged" and body[0] == session:
                self._announce(actions, body[1])
            elif member == "Activated" and body[0] == session and body[1] in actions:
                self._note_down(actions[body[1]], LONGEST_HOLD_S if actions[body[1]] == TALK else REPEAT_S)
            elif member == "Deactivated" and body[0] == session and body[1] in actions:
                self._note_up(actions[body[1]])

    def _bind(self, session: str, wishes: Shortcuts) -> Shortcuts:
        code, results = self._request("BindShortcuts", "oa(sa{sv})sa{sv}", session, wishes, "", {})
        # GNOME 48.0 gives the keys with a code of failure. Plasma 6.4.0 to 6.4.3 gives success and no keys.
        if code == 0 and "shortcuts" not in results:
            _, results = self._request("ListShortcuts", "oa{sv}", session, {})
        if "shortcuts" in results:
            return results["shortcuts"][1]
        if not on_desktop("KDE"):
            raise StreamSamError(
                "the desktop did not grant the keys. Set them again, and accept its question"
            )
        return []  # Plasma 6.6 never asks again, but tells this session of keys given in its settings

    def _announce(self, actions: dict[str, str], bound: Shortcuts) -> None:
        described = {name: details.get("trigger_description", ("s", ""))[1] for name, details in bound}
        labels = {
            action: key_label(described[name]) for name, action in actions.items() if described.get(name)
        }
        lacking = [f"“{_DESCRIPTIONS[action]}”" for action in actions.values() if action not in labels]
        problem = f"The desktop gives no key to {' or '.join(lacking)}. Choose one in {_settings_page()}."
        buttons = any(key.is_button for key in self._keys.values())  # set in an X11 session
        self.ready.emit(labels, problem if lacking else NO_BUTTONS if buttons else "")

    def _request(self, method: str, signature: str, *arguments: object) -> tuple[int, dict[str, Any]]:
        """The response code and results of a method that a signal answers, perhaps after asking the user."""
        call = new_method_call(SHORTCUTS, method, signature, arguments)
        reply = self._bus.send_and_get_reply(call, timeout=ANSWER_S)
        if reply.header.message_type == MessageType.error:
            cause = reply.body[0] if reply.body else reply.header.fields[HeaderFields.error_name]
            raise StreamSamError(f"this desktop offers StreamSAM no global keys ({cause}). {_INSTEAD}")
        self._owner = reply.header.fields[HeaderFields.sender]
        for member, path, body in self._news():
            if member == "Response" and path == reply.body[0]:
                return body[0], body[1]
        raise StreamSamError("the keys were given up before the desktop answered")

    def _news(self) -> Iterator[tuple[str, str, tuple[Any, ...]]]:
        """The member, path and body of each of the portal's signals, until this source is closed."""
        while not self._closed.is_set():
            try:
                message = self._bus.recv_until_filtered(self._signals, timeout=0.25)
            except TimeoutError:
                continue
            fields = message.header.fields
            sender, member = fields[HeaderFields.sender], fields[HeaderFields.member]
            if sender == self._owner:
                yield member, fields[HeaderFields.path], message.body
            elif (sender, member) == (message_bus.bus_name, "NameOwnerChanged") and message.body[
                1
            ] == self._owner:
                raise StreamSamError("the desktop's portal has ended. Set the keys again")
