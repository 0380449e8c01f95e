#include "formatters/values.hpp"
#include "fs/tree/asking.hpp"
#include "fs/tree/controls.hpp"
#include "fs/tree/layout.hpp"

// What comes before from_sysfs() replaces sysfs's file of that name; what comes after gives way to it.
namespace rdmafs::tree {
namespace {

const Port& port_at(Request& request, const Location& location) {
    return request.ask(query::PortAttributes{device_at(request, location), location.port});
}

std::vector<Member> ports(Request& request, const Location& location) {
    return list_of(ask::ports(request, device_at(request, location)), [](PortNumber number) {
        return Member{std::to_string(raw(number)), [number](Location& port) { port.port = number; }};
    });
}

bool has_ports(Request& request, const Location& location) {
    return !ask::ports(request, device_at(request, location)).empty();
}

std::string index(Request& request, const Location& location) {
    return text::number(device_at(request, location).index);
}

// Whether netlink knows it.
bool has_record(Request& request, const Location& location) {
    return device_at(request, location).ports.has_value();
}

std::string counter_mode(Request& request, const Location& location) {
    return text::line(
        text::counter_mode(request.ask(query::PortCounterMode{device_at(request, location), location.port})));
}

Declaration port_directory() {
    return directory({
        attribute("state", port_at, &Port::state, text::port_state),
        attribute("phys_state", port_at, &Port::physical_state, text::physical_state),
        attribute("lid", port_at, &Port::lid, text::lid),
        attribute("sm_lid", port_at, &Port::sm_lid, text::lid),
        attribute("lid_mask_count", port_at, &Port::lid_mask_count, text::number),
        attribute("cap_mask", port_at, &Port::capabilities, text::capability_mask),
        counters_directory(),
        hw_counters_directory(),
        from_sysfs,
        attribute("netdev", port_at, &Port::netdev, text::line),
        attribute("netdev_index", port_at, &Port::netdev_index, text::number),
        attribute("subnet_prefix", port_at, &Port::subnet_prefix, text::guid_line),
        attribute("caps", port_at, &Port::capabilities, text::port_capabilities),
        named("counter_mode", writable(value(counter_mode), control::set_counter_mode),
              kernel_has(&Features::statistics)),
        named("counter_bindings",
              writable(rendered(model::report_at("counter_bindings")), control::change_binding),
              kernel_has(&Features::statistics)),
        optional_counters_directory(),
        qp_counters_directory(),
    });
}

}  // namespace

Declaration device_directory() {
    return directory({
        attribute("node_type", device_at, &Device::node_type, text::node_type),
        attribute("node_guid", device_at, &Device::node_guid, text::guid_line),
        attribute("sys_image_guid", device_at, &Device::system_image_guid, text::guid_line),
        attribute("fw_ver", device_at, &Device::firmware, text::line),
        named("ports", directory({family(ports, port_directory(), Lifetime::fixed), from_sysfs}), has_ports),
        from_sysfs,
        board_id_for_exporters(has_record),
        named("index", value(index), has_record),
        attribute("protocol", device_at, &Device::protocol, text::line),
        attribute("caps", device_at, &Device::capabilities, text::device_capabilities),
        attribute("adaptive_moderation", device_at, &Device::adaptive_moderation, text::name),
        attribute("name_assign_type", device_at, &Device::name_assign_type, text::name),
        attribute("dev_type", device_at, &Device::type, text::name),
        attribute("parent_name", device_at, &Device::parent_name, text::line),
        named("resources", directory(report_files(model::resource_tables())),
              [](Request& request, const Location& location) {
                  return has_record(request, location) && ask::features(request).qps;
              }),
    });
}

}  // namespace rdmafs::tree
