"""The memories of pluggable modules, for the cable of the lab's card."""

import struct

from kernel import rig

HEAT_LIMITS = struct.pack(">4h", *(256 * celsius for celsius in (80, -10, 70, 0)))
SUPPLY_LIMITS = struct.pack(">4H", 36300, 29700, 34650, 31350)
LIGHT_LIMITS = struct.pack(">4H", 30000, 1000, 20000, 2000)  # in tenths of a microwatt
SENT = [9000, 8500, 9100, 9200]


def name(text):
    return text.ljust(16).encode("latin-1")


def lanes(values):
    return struct.pack(f">{len(values)}H", *values)


def plug(fields):
    """From {(page, offset): bytes}. Nothing leaves the cage empty."""
    pages = {page: bytearray(256) for page in (0, 1, 2, 3, 0x11)}
    for (page, offset), value in fields.items():
        pages[page][offset : offset + len(value)] = value
    rig.switch("eeprom", f"0 0 {pages[0][:128].hex()}")
    for page, memory in pages.items():
        rig.switch("eeprom", f"{page} 128 {memory[128:].hex()}")


def sff_8636(serial="SFF0001", celsius=46.5, received=(8000, 7000, 6310, 7500)):
    return {
        (0, 0): b"\x11\x07",
        (0, 22): struct.pack(">h", int(256 * celsius)),
        (0, 26): lanes([33000]),
        (0, 34): lanes(received),
        (0, 50): lanes(SENT),
        (0, 128): b"\x11",
        (0, 148): name("LAB"),
        (0, 168): name("QSFP-SR4"),
        (0, 196): name(serial),
        (0, 220): b"\x3c",
        (3, 128): HEAT_LIMITS,
        (3, 144): SUPPLY_LIMITS,
        (3, 176): LIGHT_LIMITS,
        (3, 192): LIGHT_LIMITS,
    }


def cmis(serial="CMIS0001", celsius=58.25, received=(8000, 5012, 7000, 7500), sent=SENT):
    """Four of its eight lanes are dark."""
    return {
        (0, 0): b"\x18\x50",
        (0, 14): struct.pack(">h", int(256 * celsius)) + lanes([33000]),
        (0, 85): b"\x02",
        (0, 128): b"\x18" + name("LAB"),
        (0, 148): name("QDD-DR4"),
        (0, 166): name(serial),
        (1, 151): b"\x10",  # it measures the average power
        (1, 159): b"\x03\x07",
        (2, 128): HEAT_LIMITS + SUPPLY_LIMITS,
        (2, 176): LIGHT_LIMITS,
        (2, 192): LIGHT_LIMITS,
        (0x11, 154): lanes(sent),
        (0x11, 186): lanes(received),
    }
