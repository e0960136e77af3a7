"""Opening and reading a serial port, and the clock that stamps what arrives."""

import errno
import time

import serial

from jcas_pipelines.errors import InputError

POLL_S = 0.05
WRITE_DEADLINE_S = 2.0
WINDOWS_BUFFER_BYTES = 1 << 20  # the driver's default of 4 KiB is 44 ms at 921,600 baud

_EPOCH = time.time() - time.perf_counter()


class LinkError(InputError):
    """A board or its port does not do what it should."""


def host_time() -> float:
    """Unix seconds that never step, whatever is done to the computer's clock meanwhile."""
    return _EPOCH + time.perf_counter()


class _Port(serial.Serial):
    def _set_special_baudrate(self, baudrate: int) -> None:
        """macOS sets speeds over 230,400 with an ioctl that pseudo-terminals, which have no speed, do not know."""
        try:
            super()._set_special_baudrate(baudrate)  # type: ignore[misc]
        except OSError as error:
            if error.errno != errno.ENOTTY:
                raise


def open_port(name: str, baud: int) -> serial.Serial:
    """Open a port for this process alone. No read or write on it waits without a deadline."""
    try:
        port = _Port(name, baud, timeout=POLL_S, write_timeout=WRITE_DEADLINE_S, exclusive=True)
    except ValueError as error:
        raise LinkError(f"port {name} cannot run at {baud} baud ({error}). Choose another baud rate.") from error
    except OSError as error:
        raise LinkError(f"cannot open port {name}: {_remedy(error)}") from error
    if hasattr(port, "set_buffer_size"):
        port.set_buffer_size(rx_size=WINDOWS_BUFFER_BYTES)
    return port


def read_some(port: serial.Serial) -> bytes:
    """Everything that has arrived, as soon as there is any; nothing after ``POLL_S`` of silence."""
    first = port.read(1)
    return first + port.read(port.in_waiting) if first else b""


def _remedy(error: OSError) -> str:
    # On Windows pyserial sets no errno, and quotes the error instead. Access to a port is denied only while it is open.
    if error.errno in (errno.EAGAIN, errno.EBUSY) or (error.errno is None and "PermissionError" in str(error)):
        return "it is in use. Close the other program or recording that holds it."
    if error.errno == errno.EACCES:
        return "permission denied. On Linux, add yourself to the group dialout and log in again."
    found = "Plug the board in, or start `jcas emulate`; `python -m serial.tools.list_ports -v` lists the ports."
    absent = error.errno == errno.ENOENT or "FileNotFoundError" in str(error)
    return f"it does not exist. {found}" if absent else f"{error}. {found}"
