"""Which paths the system accepts, and how a file is opened for reading."""

import os
import sys

if sys.platform == "win32":
    import ctypes
    import msvcrt
    from ctypes import wintypes

    _DEVICES = {"CON", "PRN", "AUX", "NUL", "CONIN$", "CONOUT$"}
    _DEVICES |= {port + number for port in ("COM", "LPT") for number in "123456789¹²³"}
    _FORBIDDEN = {*'<>:"|?*', *map(chr, range(32))}  # after a colon, the data would go to a hidden stream
    _VERBATIM = "\\\\?\\"
    _LONG = 200  # the limit is 248 for a folder, and a save adds to the path that it is given
    _READ, _SHARE_ALL, _EXISTING = 0x80000000, 7, 3

    _create_file = ctypes.WinDLL("kernel32", use_last_error=True).CreateFileW
    _create_file.restype = ctypes.c_ssize_t
    _create_file.argtypes = (
        *(wintypes.LPCWSTR, wintypes.DWORD, wintypes.DWORD, wintypes.LPVOID),
        *(wintypes.DWORD, wintypes.DWORD, wintypes.HANDLE),
    )

    def objection_to(path: str) -> str | None:
        """Why no file can have this path, if the system would not say so clearly."""
        for name in os.path.splitdrive(path)[1].replace("/", "\\").split("\\"):
            if forbidden := _FORBIDDEN.intersection(name):
                return f"Windows allows no {min(forbidden)!r} in a name"
            if (device := name.partition(".")[0].rstrip(" ").upper()) in _DEVICES:
                return f"Windows reserves the name {device} for a device"
            if name.endswith((".", " ")) and name not in (os.curdir, os.pardir):
                return "Windows drops a dot or a space at the end of a name"
        return None

    def without_length_limit(path: str) -> str:
        """The same path, in a form that works however long it is."""
        if path.startswith(_VERBATIM):
            return path.replace("/", "\\")
        if len(full := os.path.abspath(path)) < _LONG:
            return path
        full = os.path.join(full, "") if path.endswith(("/", "\\")) else full
        return _VERBATIM + ("UNC" + full[1:] if full.startswith("\\\\") else full)

    def _final_path(path: str) -> str:
        """As `os.path.realpath`, which raises where the volume's driver cannot give a file's final name."""
        try:
            return os.path.realpath(path)
        except OSError:
            return os.path.abspath(path)

    def real_path(path: str) -> str:
        """Windows opens the file and then asks for its name, by which time another save may have moved it aside."""
        final = _final_path(path)
        if os.path.islink(path) or os.path.isdir(path):
            return final
        folder, name = os.path.split(os.path.abspath(path))
        folder = _final_path(folder)
        return final if os.path.dirname(final) == folder else os.path.join(folder, name)

    def open_for_reading(path: str, flags: int) -> int:
        """An opener for `open`. Others may still move or remove the file, so that a load does not stop a save."""
        handle = _create_file(path, _READ, _SHARE_ALL, None, _EXISTING, 0, None)
        if handle == -1:
            raise ctypes.WinError(ctypes.get_last_error())
        return msvcrt.open_osfhandle(handle, flags)

else:

    def objection_to(path: str) -> str | None:
        return None

    def without_length_limit(path: str) -> str:
        return path

    real_path = os.path.realpath
    open_for_reading = os.open
