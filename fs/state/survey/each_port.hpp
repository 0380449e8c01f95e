#pragma once

#include "fs/state/source/sysfs.hpp"

namespace rdmafs::survey {

// Visits ports side by side. A device whose visit fails is noted in the tally, and spoils no other.
template <class Visit>
void each_port(View& view, Tally& tally, const Device& device, const Visit& visit) {
    tally.attempt(
        [&] { view.each(source::ports(view, device), [&](PortNumber port) { visit(device, port); }); });
}

template <class Visit>
void each_port(View& view, Tally& tally, const Visit& visit) {
    view.each(source::devices(view), [&](const Device& device) { each_port(view, tally, device, visit); });
}

}  // namespace rdmafs::survey
