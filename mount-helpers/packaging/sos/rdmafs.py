"""Has `sos report` collect a capture, as sos_commands/rdmafs/capture.tar.gz."""

import shlex

from sos.report.plugins import DebianPlugin, Plugin, RedHatPlugin, UbuntuPlugin  # type: ignore


# Not IndependentPlugin, which sos 4.0 ignores on Debian.
class Rdmafs(Plugin, DebianPlugin, RedHatPlugin, UbuntuPlugin):  # type: ignore[misc]
    short_desc = "RDMA state, as saved by rdmafs-save"
    plugin_name = "rdmafs"
    profiles = ("hardware", "network")
    commands = ("rdmafs-save",)

    def setup(self) -> None:
        capture = shlex.quote(f"{self.get_cmd_output_path()}/capture.tar.gz")
        self.add_cmd_output(f"rdmafs-save {capture}", suggest_filename="rdmafs-save")
