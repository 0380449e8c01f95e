#include <linux/pci_regs.h>
#include <sys/stat.h>

#include "mount-helpers/rdmafs-save/contents.hpp"

namespace rdmafs {
namespace {

// A read-only part with one keyword at most, and the end tag.
std::string product_data_with(std::string_view value) {
    const std::string keyword =
        value.empty() ? "" : "VA" + (static_cast<char>(value.size()) + std::string(value));
    return std::string{'\x90', static_cast<char>(keyword.size()), '\0'} + keyword + '\x78';
}

}  // namespace

bool is_root_only(const FileInfo& file) {
    return (file.permissions & S_IROTH) == 0;
}

void keep_what_is_used(std::string_view path, CopiedFile& file) {
    if (last_component(path) == "vpd" && !file.bytes.empty()) {
        file.bytes = product_data_with(file.bytes.find("SW_MNG") != std::string::npos ? "SMDL=SW_MNG" : "");
    } else if (last_component(path) == "config") {
        file.bytes.resize(std::min<std::size_t>(file.bytes.size(), PCI_STD_HEADER_SIZEOF));
    }
}

}  // namespace rdmafs
