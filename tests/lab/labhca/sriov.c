/*
 * A physical function, lab_pf, with virtual ones, lab_vf0, lab_vf1, ... Each has one port and a
 * function of its own on an invented PCI bus, linked by physfn and virtfnN as SR-IOV links them.
 */
#include <linux/module.h>

#include "labhca.h"

#define MOST_VIRTUAL_FUNCTIONS 255

static unsigned int virtual_functions;
static struct pci_bus *bus;

static int read_config(struct pci_bus *on, unsigned int function, int where, int size, u32 *value)
{
	u32 word = 0;

	if (function > virtual_functions)
		word = ~0;
	else if (where / 4 == PCI_VENDOR_ID / 4)
		word = (function ? 0x1ab1 : 0x1ab0) << 16 | PCI_VENDOR_ID_REDHAT;
	else if (where / 4 == PCI_CLASS_REVISION / 4)
		word = 0x0207 << 16; /* InfiniBand controller */
	else if (where / 4 == PCI_HEADER_TYPE / 4)
		word = 0x80 << 16; /* has several functions */
	*value = word >> 8 * (where % 4) & GENMASK(8 * size - 1, 0);
	return PCIBIOS_SUCCESSFUL;
}

static int write_config(struct pci_bus *on, unsigned int function, int where, int size, u32 value)
{
	return PCIBIOS_SUCCESSFUL;
}

static int add_bus(void)
{
	static struct pci_ops ops = { .read = read_config, .write = write_config };
	static struct pci_sysdata place = { .domain = 0x1ab, .node = NUMA_NO_NODE };
	static struct resource numbers = { .flags = IORESOURCE_BUS };
	LIST_HEAD(resources);

	pci_add_resource(&resources, &numbers);
	pci_lock_rescan_remove();
	bus = pci_scan_root_bus(NULL, 0, &ops, &place, &resources);
	if (bus)
		pci_bus_add_devices(bus);
	pci_unlock_rescan_remove();
	return bus ? 0 : -ENOMEM;
}

static int add_virtual_function(struct pci_dev *physical, struct pci_dev *function)
{
	int error, index = function->devfn - 1, serial = VIRTUAL_FUNCTIONS + index;
	char link[24], name[24];

	snprintf(link, sizeof(link), "virtfn%d", index);
	snprintf(name, sizeof(name), "lab_vf%d", index);
	error = sysfs_create_link(&physical->dev.kobj, &function->dev.kobj, link);
	if (!error)
		error = sysfs_create_link(&function->dev.kobj, &physical->dev.kobj, "physfn");
	if (error)
		return error;
	return labhca_register(labhca_new_adapter(VIRTUAL_FUNCTIONS, serial, 1, function), name);
}

static int add_functions(void)
{
	struct pci_dev *physical, *function;
	int error = add_bus();

	if (error)
		return error;
	function = physical = list_first_entry(&bus->devices, struct pci_dev, bus_list);
	error = labhca_register(
		labhca_new_adapter(PHYSICAL_FUNCTION, PHYSICAL_FUNCTION, 1, physical), "lab_pf");
	list_for_each_entry_continue(function, &bus->devices, bus_list)
		error = error ?: add_virtual_function(physical, function);
	return error;
}

void labhca_remove_functions(void)
{
	labhca_remove(VIRTUAL_FUNCTIONS);
	labhca_remove(PHYSICAL_FUNCTION);
	if (!bus)
		return;
	pci_lock_rescan_remove();
	pci_stop_root_bus(bus);
	pci_remove_root_bus(bus);
	pci_unlock_rescan_remove();
	bus = NULL;
}

static int set_virtual_functions(const char *text, const struct kernel_param *parameter)
{
	unsigned int count;

	if (kstrtouint(text, 0, &count) || count > MOST_VIRTUAL_FUNCTIONS ||
	    THIS_MODULE->state != MODULE_STATE_LIVE)
		return -EINVAL;
	labhca_remove_functions();
	virtual_functions = count;
	return count ? add_functions() : 0;
}

static const struct kernel_param_ops ops = { .set = set_virtual_functions, .get = param_get_uint };
module_param_cb(virtual_functions, &ops, &virtual_functions, 0644);
MODULE_PARM_DESC(virtual_functions, "how many virtual functions lab_pf has; 0 removes it too");
