/*
 * One-port RoCE adapters lab_eth0, lab_eth1, ... on interfaces labeth0, labeth1, ... which have DCB,
 * pause settings and statistics under mlx5's names. A port is up while its interface has a carrier.
 */
#include <linux/delay.h>
#include <linux/etherdevice.h>
#include <linux/ethtool.h>
#include <linux/module.h>
#include <net/dcbnl.h>

#include "labhca.h"

#define MOST_INTERFACES 4

struct settings {
	struct ieee_pfc pfc;
	bool rx_pause, tx_pause;
};

static unsigned int ethernet;
static bool ethtool_stall;
static unsigned long ethtool_queries;
static struct net_device *interfaces[MOST_INTERFACES];

module_param(ethtool_stall, bool, 0644);
MODULE_PARM_DESC(ethtool_stall, "whether statistics block, with the RTNL lock held");
module_param(ethtool_queries, ulong, 0644);
MODULE_PARM_DESC(ethtool_queries, "queries of statistics, pause and DCB so far");

static const char statistics[][ETH_GSTRING_LEN] = {
	"rx_packets",	  "rx_prio0_pause",  "rx_prio3_pause",	  "rx_prio3_pause_duration",
	"tx_prio3_pause", "rx_discards_phy", "rx_crc_errors_phy",
};

static struct settings *settings_of(struct net_device *interface)
{
	ethtool_queries++;
	return netdev_priv(interface);
}

static int get_sset_count(struct net_device *interface, int set)
{
	return set == ETH_SS_STATS ? ARRAY_SIZE(statistics) : -EOPNOTSUPP;
}

static void get_strings(struct net_device *interface, u32 set, u8 *names)
{
	memcpy(names, statistics, sizeof(statistics));
}

static void get_statistics(struct net_device *interface, struct ethtool_stats *header, u64 *values)
{
	int i;

	ethtool_queries++;
	while (READ_ONCE(ethtool_stall))
		msleep(20);
	for (i = 0; i < ARRAY_SIZE(statistics); i++)
		values[i] = (1ULL << (6 * i)) * interface->ifindex;
}

static void get_drvinfo(struct net_device *interface, struct ethtool_drvinfo *info)
{
	strscpy(info->driver, "labhca", sizeof(info->driver));
}

static void get_pause(struct net_device *interface, struct ethtool_pauseparam *pause)
{
	pause->rx_pause = settings_of(interface)->rx_pause;
	pause->tx_pause = settings_of(interface)->tx_pause;
}

static int set_pause(struct net_device *interface, struct ethtool_pauseparam *pause)
{
	settings_of(interface)->rx_pause = pause->rx_pause;
	settings_of(interface)->tx_pause = pause->tx_pause;
	return 0;
}

static int get_pfc(struct net_device *interface, struct ieee_pfc *pfc)
{
	*pfc = settings_of(interface)->pfc;
	return 0;
}

static int set_pfc(struct net_device *interface, struct ieee_pfc *pfc)
{
	settings_of(interface)->pfc = *pfc;
	return 0;
}

static int change_carrier(struct net_device *interface, bool on)
{
	if (on)
		netif_carrier_on(interface);
	else
		netif_carrier_off(interface);
	return 0;
}

static netdev_tx_t drop(struct sk_buff *packet, struct net_device *interface)
{
	dev_kfree_skb(packet);
	return NETDEV_TX_OK;
}

static const struct ethtool_ops ethtool_ops = {
	.get_drvinfo = get_drvinfo,
	.get_ethtool_stats = get_statistics,
	.get_pauseparam = get_pause,
	.get_sset_count = get_sset_count,
	.get_strings = get_strings,
	.set_pauseparam = set_pause,
};

static const struct dcbnl_rtnl_ops dcb_ops = { .ieee_getpfc = get_pfc, .ieee_setpfc = set_pfc };

static const struct net_device_ops interface_ops = {
	.ndo_change_carrier = change_carrier,
	.ndo_set_mac_address = eth_mac_addr,
	.ndo_start_xmit = drop,
};

static int query_port(struct ib_device *device, port_number port, struct ib_port_attr *attr)
{
	struct net_device *interface = interfaces[adapter_of(device)->serial - ETHERNET];
	bool up = netif_running(interface) && netif_carrier_ok(interface);

	attr->state = up ? IB_PORT_ACTIVE : IB_PORT_DOWN;
	attr->phys_state = up ? IB_PORT_PHYS_STATE_LINK_UP : IB_PORT_PHYS_STATE_DISABLED;
	attr->active_speed = up ? IB_SPEED_EDR : IB_SPEED_QDR; /* made up when down, as mlx5's is */
	attr->active_width = up ? IB_WIDTH_1X : IB_WIDTH_4X;
	attr->max_mtu = attr->active_mtu = IB_MTU_4096;
	attr->pkey_tbl_len = 1;
	return labhca_ask_firmware(device, PORT_QUERY);
}

static int get_port_immutable(struct ib_device *device, port_number port,
			      struct ib_port_immutable *fixed)
{
	fixed->core_cap_flags = RDMA_CORE_CAP_PROT_ROCE_UDP_ENCAP;
	fixed->pkey_tbl_len = 1;
	return 0;
}

static enum rdma_link_layer get_link_layer(struct ib_device *device, port_number port)
{
	return IB_LINK_LAYER_ETHERNET;
}

static int add_interface(int index)
{
	struct net_device *interface = alloc_etherdev(sizeof(struct settings));
	int error;

	if (!interface)
		return -ENOMEM;
	strscpy(interface->name, "labeth%d", IFNAMSIZ);
	interface->netdev_ops = &interface_ops;
	interface->ethtool_ops = &ethtool_ops;
	interface->dcbnl_ops = &dcb_ops;
	interface->max_mtu = 9216;
	interface->needs_free_netdev = true;
	eth_hw_addr_random(interface);
	error = register_netdev(interface);
	if (error)
		free_netdev(interface);
	else
		interfaces[index] = interface;
	return error;
}

static int add_ethernet(int index)
{
	struct pci_dev *function = pci_get_class(PCI_CLASS_BRIDGE_ISA << 8, NULL);
	struct adapter *adapter = labhca_new_adapter(ETHERNET, ETHERNET + index, 1, function);
	int error;

	pci_dev_put(function); /* It cannot be unplugged. */
	if (!adapter)
		return -ENOMEM;
	adapter->ib.ops.get_link_layer = get_link_layer;
	adapter->ib.ops.get_port_immutable = get_port_immutable;
	adapter->ib.ops.query_port = query_port;
	error = add_interface(index) ?: ib_device_set_netdev(&adapter->ib, interfaces[index], 1);
	if (!error)
		return labhca_register(adapter, "lab_eth%d");
	ib_dealloc_device(&adapter->ib);
	return error;
}

void labhca_remove_ethernet(void)
{
	int i;

	labhca_remove(ETHERNET);
	for (i = 0; i < MOST_INTERFACES && interfaces[i]; i++) {
		unregister_netdev(interfaces[i]);
		interfaces[i] = NULL;
	}
}

static int set_ethernet(const char *text, const struct kernel_param *parameter)
{
	unsigned int count, i;
	int error = 0;

	if (kstrtouint(text, 0, &count) || count > MOST_INTERFACES ||
	    THIS_MODULE->state != MODULE_STATE_LIVE)
		return -EINVAL;
	labhca_remove_ethernet();
	ethernet = count;
	for (i = 0; !error && i < count; i++)
		error = add_ethernet(i);
	return error;
}

static const struct kernel_param_ops ops = { .set = set_ethernet, .get = param_get_uint };
module_param_cb(ethernet, &ops, &ethernet, 0644);
MODULE_PARM_DESC(ethernet, "how many RoCE adapters there are");
