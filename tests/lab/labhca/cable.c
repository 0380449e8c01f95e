/* The cable of the card in slot.c. What mlx5 would spend on each request is counted. */
#include "labhca.h"

#if HAS_SLOT
#include <linux/module.h>
#if LINUX_6_12
#include <linux/hex.h>
#endif

#define PAGES 0x12
#define HALF 128

static u8 lower_half[HALF], upper_halves[PAGES][HALF];
static int down_reason[] = { ETHTOOL_LINK_EXT_STATE_NO_CABLE, 0 };
static unsigned long corrected_bits, uncorrected_blocks, eeprom_reads, flag_reads, cable_commands;

module_param_array(down_reason, int, NULL, 0644);
MODULE_PARM_DESC(down_reason, "the extended state and substate of a link that is down");
module_param(corrected_bits, ulong, 0644);
MODULE_PARM_DESC(corrected_bits, "FEC's count");
module_param(uncorrected_blocks, ulong, 0644);
MODULE_PARM_DESC(uncorrected_blocks, "FEC's count");
module_param(eeprom_reads, ulong, 0644);
MODULE_PARM_DESC(eeprom_reads, "reads of the module's memory so far");
module_param(flag_reads, ulong, 0644);
MODULE_PARM_DESC(flag_reads, "reads of the module's flags so far, each of which would clear them");
module_param(cable_commands, ulong, 0644);
MODULE_PARM_DESC(cable_commands, "firmware commands that mlx5 would have sent for the card and its cable");

void labhca_count_commands(int commands)
{
	cable_commands += commands;
}

static u8 *memory_at(unsigned int page, unsigned int offset)
{
	return offset < HALF ? lower_half + offset : upper_halves[page] + offset - HALF;
}

static int set_eeprom(const char *text, const struct kernel_param *parameter)
{
	unsigned int page, offset;
	int digits = 0;

	if (sscanf(text, "%u %u %n", &page, &offset, &digits) != 2 || page >= PAGES || offset % HALF ||
	    offset > HALF || strlen(text + digits) < 2 * HALF)
		return -EINVAL;
	return hex2bin(memory_at(page, offset), text + digits, HALF);
}

static const struct kernel_param_ops eeprom_ops = { .set = set_eeprom };
module_param_cb(eeprom, &eeprom_ops, NULL, 0200);
MODULE_PARM_DESC(eeprom, "PAGE OFFSET HEX writes half a page of the module's memory");

static bool has_flags(const struct ethtool_module_eeprom *range)
{
	bool is_cmis = lower_half[0] >= 0x18;
	u32 first = range->offset, last = first + range->length - 1;

	if (!is_cmis)
		return first <= 21 && last >= 3;
	return (first <= 11 && last >= 8) || (range->page == 0x11 && first <= 153 && last >= 134);
}

static int get_eeprom(struct net_device *interface, const struct ethtool_module_eeprom *range,
		      struct netlink_ext_ack *complaint)
{
	eeprom_reads++;
	labhca_count_commands(2 * DIV_ROUND_UP(range->length, 48));
	if (!lower_half[0] || range->page >= PAGES || range->i2c_address != 0x50)
		return -EIO;
	flag_reads += has_flags(range);
	memcpy(range->data, memory_at(range->page, range->offset), range->length);
	return range->length;
}

static int get_down_reason(struct net_device *interface, struct ethtool_link_ext_state_info *state)
{
	if (netif_carrier_ok(interface))
		return -ENODATA;
	labhca_count_commands(1);
	state->link_ext_state = down_reason[0];
	state->__link_ext_substate = down_reason[1];
	return 0;
}

static int get_fec(struct net_device *interface, struct ethtool_fecparam *fec)
{
	labhca_count_commands(1);
	fec->fec = ETHTOOL_FEC_AUTO;
	fec->active_fec = ETHTOOL_FEC_RS;
	return 0;
}

static void get_fec_counts(struct net_device *interface,
			   struct ethtool_fec_stats *counts AND_SINCE_7_3(struct ethtool_fec_hist *bins))
{
	labhca_count_commands(3);
	counts->corrected_bits.total = corrected_bits;
	counts->uncorrectable_blocks.lanes[0] = uncorrected_blocks / 2;
	counts->uncorrectable_blocks.lanes[1] = uncorrected_blocks - uncorrected_blocks / 2;
}

void labhca_add_cable(struct ethtool_ops *ops)
{
	ops->get_fec_stats = get_fec_counts;
	ops->get_fecparam = get_fec;
	ops->get_link_ext_state = get_down_reason;
	ops->get_module_eeprom_by_page = get_eeprom;
}
#endif
