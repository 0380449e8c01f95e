#pragma once

#include "fs/collect/engine.hpp"
#include "fs/store/records.hpp"
#include "fs/store/sight.hpp"

namespace rdmafs {

using ComputePast = std::function<std::string(const store::Records&, WallTime now, const store::Sight&)>;

// A file of history/, computed on a worker from the records of the store, of a capture or of the demo.
Text past_text(Request& request, const std::string& path, ComputePast compute);

}  // namespace rdmafs
