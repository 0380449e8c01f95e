#include "fs/tree/layout.hpp"

namespace rdmafs::tree {
namespace {

struct Accepting {
    using Answer = std::monostate;
    static constexpr const cache::Lane& lane = lanes::rendering;
    static constexpr Reuse reuse = Reuse::command;
    History* history;
    std::string lines;
    auto operator<=>(const Accepting&) const = default;
    static std::string topic() { return "writing accept"; }
    Answer run(HostAccess& /*host*/) const {
        history->accept(lines);
        return {};
    }
};

}  // namespace

Children accept_file() {
    const Declaration file = rendered(model::report_at("accept"));
    return named("accept",
                 writable(file, [file](Request& request, const Location& location, std::string_view written) {
                     // This judges the node, so that the values are the present ones.
                     file.show(request, location);
                     request.ask(Accepting{&request.context.history, std::string(written)});
                 }));
}

}  // namespace rdmafs::tree
