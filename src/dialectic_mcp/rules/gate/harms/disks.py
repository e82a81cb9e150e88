"""Disks, devices, processes, accounts and the machine's own settings."""

from collections.abc import Iterator

from dialectic_mcp.rules.gate.forms import Table
from dialectic_mcp.rules.gate.model import Place, Rule, Stake
from dialectic_mcp.rules.regexes import regex
from dialectic_mcp.rules.shell.arguments import Abbreviated
from dialectic_mcp.rules.shell.places import absolute
from dialectic_mcp.rules.shell.steps import PROCESSES, ShellStep

DISK = Rule(
    "disk",
    "It erases a disk, a partition or a pool.",
    "Work on an image file, or let the user check the device and run it.",
)
SYSTEM = Rule(
    "system",
    "It wrecks files or settings that the machine, or the user's access, depends on.",
    "Change only the lines or files that need it, after making a copy, or let the user run it.",
)
RUNTIME = Rule(
    "kill-runtime",
    "It kills every program that runs on this runtime, which may include the user's editor and this agent.",
    "Kill by process id, by port, or with `pkill -f` and the program's own arguments.",
)
APP_DATA = Rule(
    "app-data",
    "It deletes all of an app's data on a device.",
    "Reinstall over it, as `adb install -r` does, which keeps the data, or let the user do it.",
)

_RUNTIMES = (
    "node|nodejs|node.exe|python|python2|python3|python3.*|python.exe|pythonw|java|javaw|java.exe|ruby|php|perl|deno"
    "|bun|dotnet|dotnet.exe|beam.smp|electron|npm|npx|bash|zsh|sh|pwsh|powershell"
)
_THEIR_PROCESSES = "|".join(PROCESSES + name for name in _RUNTIMES.split("|"))

DEVICE = regex(r"/dev/(?:[shv]d[a-z]|xvd|nvme|mmcblk|r?disk|md\d|dm-|mapper/|vg).*")
TOP_FOLDER = regex(r"/(?:etc|usr|var|bin|sbin|lib|boot|home|root|opt|Users|System|usr/(?:bin|lib))?")

FORMS: Table = {
    DISK: [
        "mkfs|mke2fs|mkswap|mkdosfs|mkntfs|newfs|blkdiscard ... /dev/*",
        "wipefs -a|--all|-o !-n|--no-act",
        "sgdisk -z|--zap|--zap-all|-o|--clear|-d|--delete",
        "sfdisk --delete",
        "fdisk|sfdisk --wipe",
        "parted /dev/* ... mklabel|mktable|rm",
        "cryptsetup luksformat|erase|lukserase ... /dev/*",
        "nvme format|sanitize",
        "hdparm --security-erase*",
        "mdadm --zero-superblock",
        "lvremove|vgremove|pvremove",
        "zfs|zpool destroy !-n",
        "btrfs subvolume delete",
        "diskutil erase*|zerodisk|randomdisk|secureerase|partitiondisk|reformat",
        "diskutil apfs delete*|erase*",
        "format-volume|clear-disk|remove-partition",
        "format *:",
    ],
    RUNTIME: [
        f"pkill|killall ... {_RUNTIMES} !-0|-p|--parent|-n|--newest|-t",
        f"kill ... {_THEIR_PROCESSES} !-0",
        f"taskkill ... /im|//im {_RUNTIMES} !/fi",
        f"taskkill|stop-process|spps {_RUNTIMES} -im|-name|-processname",
    ],
    APP_DATA: [
        "adb ... pm|package clear|uninstall !-k",
        "adb uninstall !-k",
        "adb ... recovery --wipe_data",
        "fastboot erase|format",
        "fastboot -w",
        "emulator -wipe-data",
        "avdmanager delete avd",
        "xcrun simctl erase|uninstall",
        "xcrun simctl delete !unavailable",
        "xcrun devicectl device uninstall",
        "ideviceinstaller uninstall",
        "flatpak uninstall --delete-data",
        "snap remove --purge",
    ],
    SYSTEM: [
        "crontab -r",
        "userdel|deluser -r|--remove|--remove-home",
        "vssadmin delete",
        "reg delete hklm*",
        "wsl --unregister",
    ],
}


def permissions(step: ShellStep, place: Place) -> Iterator[Stake]:
    """Hold a change of the mode or owner of a whole system folder, or of all the user's home."""
    if step.program in ("chmod", "chown", "chgrp"):
        given = Abbreviated(step.arguments)
        paths = [absolute(word.removesuffix("*"), step.folder) for word in given.operands]
        if given.has("-R --recursive") and any(
            TOP_FOLDER.fullmatch(p) or p == place.home != "" for p in paths
        ):
            yield Stake(*SYSTEM)
