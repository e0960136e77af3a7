"""The connection to an MQTT broker: it comes back by itself, and never queues what it cannot send."""

import os
import socket
import ssl
import sys
import threading
from collections.abc import Callable, Iterable
from types import TracebackType
from typing import Any, NamedTuple, Self
from urllib.parse import quote, urlsplit

from paho.mqtt.client import Client, MQTTMessage
from paho.mqtt.enums import CallbackAPIVersion, MQTTErrorCode, MQTTProtocolVersion
from paho.mqtt.packettypes import PacketTypes
from paho.mqtt.properties import Properties
from paho.mqtt.reasoncodes import ReasonCode

from jcas_pipelines.errors import InputError

PORTS = {"mqtt": 1883, "tcp": 1883, "mqtts": 8883}
DEFAULT_PREFIX = "jcas"
KEEPALIVE_S = 3
RETRY_S = 0.25
MAX_UNSENT = 64
MAX_PACKET_BYTES = 32 << 20  # the broker keeps larger ones to itself
TLS_FILES = ("JCAS_MQTT_CA", "JCAS_MQTT_CERT", "JCAS_MQTT_KEY")
NOT_ALLOWED = (134, 135)  # MQTT 5 reason codes: bad user name or password, not authorised


class Address(NamedTuple):
    """``mqtt://HOST[:PORT][/PREFIX]``, or ``mqtts://`` for TLS. It holds no secret."""

    host: str
    port: int
    tls: bool
    prefix: str

    @classmethod
    def parse(cls, url: str) -> "Address":
        """Read a broker's URL. An error never repeats it, since it may hold a password."""
        if "@" in url:
            raise InputError(
                "--broker: keep credentials out of the URL. Set JCAS_MQTT_USERNAME and JCAS_MQTT_PASSWORD."
            )
        try:
            parts = urlsplit(url if "://" in url else f"mqtt://{url}")
            port, prefix = parts.port or PORTS[parts.scheme], parts.path.strip("/") or DEFAULT_PREFIX
            if parts.scheme in PORTS and parts.hostname and not set(url) & set("+#?$"):
                parts.hostname.encode("idna")
                return cls(parts.hostname, port, parts.scheme == "mqtts", prefix)
        except (ValueError, KeyError):
            pass
        raise InputError("--broker: that is no broker's URL. Write mqtt://HOST[:PORT][/PREFIX], or mqtts:// for TLS.")

    def topic(self, kind: str, node: str) -> str:
        """The topic of one node's ``sidelink``, ``positions`` or ``status``. Its name cannot act as a wildcard."""
        return f"{self.prefix}/{kind}/{quote(node, safe='')}"

    def __str__(self) -> str:
        return f"{self.host}:{self.port}"


class Broker:
    """Connected for the length of a ``with`` block. ``receive(topic, payload)`` is called from the network's thread."""

    def __init__(
        self, address: Address, topics: Iterable[str], receive: Callable[[str, bytes], None], say: Callable[[str], None]
    ) -> None:
        self.address = address
        self.unsent = 0  # messages dropped because the broker was away or slow
        self.failure: InputError | None = None
        self._topics = list(topics)
        self._receive = receive
        self._say = say
        self._said = ""
        self._accepted = False
        self._room = threading.Semaphore(MAX_UNSENT)
        client = self._client = Client(CallbackAPIVersion.VERSION2, protocol=MQTTProtocolVersion.MQTTv5)
        client.connect_timeout = KEEPALIVE_S
        client.reconnect_delay_set(RETRY_S, RETRY_S)  # type: ignore[arg-type]
        client.on_socket_open = _send_at_once
        client.on_connect, client.on_connect_fail = self._connected, self._unreachable
        client.on_disconnect, client.on_subscribe = self._disconnected, self._subscribed
        client.on_message, client.on_publish = self._message, lambda *_: self._room.release()
        self._secure()

    def __enter__(self) -> Self:
        limits = Properties(PacketTypes.CONNECT)
        limits.MaximumPacketSize = MAX_PACKET_BYTES
        host, port = self.address.host, self.address.port
        self._client.connect_async(host, port, KEEPALIVE_S, clean_start=True, properties=limits)
        self._client.loop_start()
        return self

    def __exit__(self, kind: type | None, error: BaseException | None, traceback: TracebackType | None) -> None:
        self._client.on_disconnect = None
        self._client.disconnect()
        self._client.loop_stop()

    def publish(self, topic: str, payload: bytes) -> None:
        """Send now or never: by the time a broker is back, the message is of no use."""
        room = self._room
        if not (self._client.is_connected() and room.acquire(blocking=False)):
            self.unsent += 1
        elif self._client.publish(topic, payload).rc != MQTTErrorCode.MQTT_ERR_SUCCESS:
            self.unsent += 1
            room.release()

    def _secure(self) -> None:
        user, password = os.environ.get("JCAS_MQTT_USERNAME"), os.environ.get("JCAS_MQTT_PASSWORD")
        authority, certificate, key = (os.environ.get(name) or None for name in TLS_FILES)
        if password and not user:
            raise InputError("JCAS_MQTT_PASSWORD is set without JCAS_MQTT_USERNAME. Set both.")
        if user:
            self._client.username_pw_set(user, password)
        if not self.address.tls:
            if authority or certificate or key:
                raise InputError(f"--broker: one of {', '.join(TLS_FILES)} is set, so the URL must start mqtts://.")
            return
        try:
            context = ssl.create_default_context(cafile=authority)
            if certificate:
                context.load_cert_chain(certificate, key)
        except OSError as error:
            raise InputError(f"{', '.join(TLS_FILES)}: {error.strerror}. Each must name a PEM file.") from None
        self._client.tls_set_context(context)

    def _connected(self, client: Client, _: Any, flags: Any, reason: ReasonCode, properties: Any) -> None:
        if reason.is_failure:
            remedy = "Check JCAS_MQTT_USERNAME and JCAS_MQTT_PASSWORD."
            self._fail(f"refused the connection: {reason}.", remedy if reason.value in NOT_ALLOWED else None)
            return
        self._accepted = True
        self._room = threading.Semaphore(MAX_UNSENT)  # what was unsent went with the old connection
        client.subscribe([(topic, 0) for topic in self._topics])
        self._report("is connected.")

    def _unreachable(self, client: Client, _: Any) -> None:
        error = sys.exception()  # paho calls this while it handles the error
        remedy = "Check JCAS_MQTT_CA and the host's name." if isinstance(error, ssl.SSLError) else None
        self._fail(f"cannot be reached: {error}.", remedy)

    def _fail(self, what: str, remedy: str | None) -> None:
        """What only the user can mend ends a node that has never been connected; all else is tried again."""
        if remedy and not self._accepted:
            self.failure = InputError(f"the broker at {self.address} {what} {remedy}")
        else:
            self._report(f"{what} Trying again.")

    def _disconnected(self, client: Client, _: Any, flags: Any, reason: ReasonCode, properties: Any) -> None:
        if not self.failure and not self._said.startswith("refused"):
            hint = "" if self._accepted else " It may need mqtts://, a client certificate, or to speak MQTT 5."
            self._report(f"closed the connection.{hint} Trying again.")

    def _subscribed(self, client: Client, _: Any, mid: int, reasons: list[ReasonCode], properties: Any) -> None:
        if denied := [topic for topic, reason in zip(self._topics, reasons, strict=False) if reason.is_failure]:
            self._report(f"does not let this node read {', '.join(denied)}.")

    def _message(self, client: Client, _: Any, message: MQTTMessage) -> None:
        if not message.retain:  # a stored message describes the past
            self._receive(message.topic, bytes(message.payload))

    def _report(self, what: str) -> None:
        if what != self._said:
            self._said = what
            self._say(f"The broker at {self.address} {what}")


def _send_at_once(client: Client, _: Any, opened: Any) -> None:
    """Nagle's algorithm would hold a small message back until the last one is acknowledged."""
    opened.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
