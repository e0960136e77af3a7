"""Files that are not read, by their real names, and what to do about each."""

import re
from pathlib import Path

from jcas_pipelines.errors import InputError

_TO_CSV = "write one row a point to a CSV file, with the columns frame,time,x,y,z,doppler"
_TO_BYTES = "and write the bytes themselves to a file, which is then a raw recording"
_SEPARATOR = rb"[\s,;:'\"]*"

_KINDS = [
    (rb"\AMATLAB \d\.\d MAT", "a MATLAB file", f"Load it in MATLAB or with scipy.io.loadmat, and {_TO_CSV}"),
    (rb"\A(\xff\xfe\0\0|\0\0\xfe\xff)", "UTF-32 text", "Save it as UTF-8"),
    (
        rb"\A(\xff\xfe|\xfe\xff|\0?([\t-~]\0){24})",
        "UTF-16 text, as PowerShell's > and Excel's 'Unicode Text' write it",
        "Save it as UTF-8",
    ),
    (rb"\A\x93NUMPY|(?s:\APK\x03\x04.{26}[^\0]{1,99}\.npy)", "a NumPy file", f"Load it with numpy.load, and {_TO_CSV}"),
    (rb"\A\x80[\x02-\x05]", "a Python pickle, which can run code when opened", f"If you trust it, {_TO_CSV}"),
    (rb"(?s)\APK\x03\x04.*(xl/|spreadsheet)|\A\xd0\xcf\x11\xe0", "a spreadsheet", "Save the sheet as UTF-8 CSV"),
    (rb"\APK\x03\x04", "a ZIP archive", "Unpack it"),
    (rb"(?s)\A.{257}ustar", "a tar archive", "Unpack it"),
    (rb"\A(BZh\d|\xfd7zXZ|7z\xbc\xaf|Rar!|\x28\xb5\x2f\xfd)", "packed with bzip2, xz, 7z, RAR or zstd", "Unpack it"),
    (rb"\A\x89HDF", "an HDF5 file", f"Open it with h5py, and {_TO_CSV}"),
    (rb"\A(PAR1|ARROW1)", "a Parquet or Arrow file", f"Open it with pandas, and {_TO_CSV}"),
    (rb"\ASQLite format 3", "an SQLite database", f"If it is a ROS 2 bag, name its folder. Otherwise {_TO_CSV}"),
    (rb"\A(\xd4\xc3\xb2\xa1|\n\r\r\n)", "a network capture (pcap)", "Record the board's data port instead"),
    (rb"\A(\x89PNG|\xff\xd8\xff|%PDF)|(?s:\A.{4}ftyp)", "a picture, a video or a PDF", "Name the radar's recording"),
    (rb"\A(# \.PCD|ply\r?\n)", "a PCD or PLY file, which holds one frame", f"For all frames, {_TO_CSV}"),
    (rb"\Aversion https://git-lfs", "a Git LFS pointer, not the data", "Fetch the data with 'git lfs pull'"),
    (rb"(?i)\A\s*<(!doctype|html|\?xml)", "a web page or XML", "Download the raw file"),
    (
        rb"\\x02\\x01\\x04\\x03\\x06\\x05",
        "printed Python bytes",
        f"Read each line with ast.literal_eval, {_TO_BYTES}",
    ),
    (
        rb"(?i)" + (_SEPARATOR + rb"(0x)?").join(b"02 01 04 03 06 05 08 07".split()) + rb"|0102 0304 0506 0708",
        "a hex dump of the data port",
        f"Turn the lines of hex into bytes, as bytes.fromhex or 'xxd -r' does, {_TO_BYTES}",
    ),
    (
        rb"\b" + rb"[\s,;]+".join(b"2 1 4 3 6 5 8 7".split()) + rb"\b",
        "the data port's bytes written as decimal numbers",
        f"Turn each row's numbers into bytes, as bytes([2, 1, 4, ...]) does, {_TO_BYTES}",
    ),
    (
        rb"field\.data0",
        "PointCloud2 from 'rostopic echo -p', with a column for each byte",
        "Give the bag itself, or echo the topic without -p",
    ),
    (
        rb"(?i)\b(point_?)?x_?([01])\W+(point_?)?y_?\2\b.{0,300}\b(point_?)?x_?[12]\b",
        "a table with one row a frame and numbered columns for its points (x1, y1, x2, ...). Any posx and posy are "
        "a track's position, not a point",
        f"Instead {_TO_CSV}",
    ),
    (
        rb"[{,]\s*'[\w ]+'\s*:|\b(array|OrderedDict)\(\s*\[",
        "printed Python, not JSON or CSV",
        "Have the program write each frame with json.dumps, turning arrays into lists with tolist()",
    ),
    (
        rb'\A\s*[^\s\[{\xef].*\n(.*\n){0,3}?[\s\[]*\{\s*"\w+"\s*:',
        "JSON with other text before it",
        "Remove the lines that are not JSON",
    ),
    (rb"(?m)^\s*(channelCfg|frameCfg) ", "a radar's profile, not its recording", "Give it as cfg"),
    (rb"(?im)^.{0,99}\bx ?[:=] ?-?\d.{0,40}\by ?[:=] ?-?\d", "a program's printed log", f"Have it {_TO_CSV}"),
]


def named_refusal(path: Path, head: bytes) -> InputError | None:
    """The error for a file that starts with ``head``, if it is of a known kind."""
    for pattern, name, remedy in _KINDS:
        if re.search(pattern, head):
            return InputError(f"{path}: this is {name}. {remedy}.")
    return None
