"""The lab's likenesses of real hosts are what they claim to be, and the tree lists them whole."""

from kernel import oracle, rig
from support.files import outcome, read_text


def test_virtual_functions_point_to_their_physical_one(tree, keep):
    keep(rig.switched("virtual_functions", 9))
    assert (oracle.SYSFS / "lab_vf8/device/physfn").samefile(oracle.SYSFS / "lab_pf/device")
    assert {"lab_pf", *(f"lab_vf{index}" for index in range(9))} <= set(tree.list("devices"))


def test_representors_repeat_the_uplinks_counters(tree, keep):
    keep(rig.switched("representors", 256))
    assert len(tree.list("devices/lab_switch/ports")) == 257
    assert read_text("/sys/class/net/rep255/phys_port_name") == "pf0vf255\n"
    assert len({oracle.sysfs(f"lab_switch/ports/{port}/counters/symbol_error") for port in (1, 2, 257)}) == 1


def test_a_pma_that_refuses_leaves_the_hardware_counters(mount):
    tree = mount()
    with rig.switched("no_pma", 1):
        assert tree.value("devices/lab_1/ports/1/hw_counters/out_of_buffer").isdigit()
        assert outcome(tree.read, "devices/lab_1/ports/1/counters/symbol_error") == "EINVAL"
