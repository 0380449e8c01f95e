#include "mount-helpers/rdmafs-top/keys.hpp"

#include <algorithm>

namespace rdmafs::top {
namespace {

// By no rows, it only makes sure that a port is chosen.
void move_by(std::ptrdiff_t rows, const Browser& browser, Focus& focus) {
    const std::shared_ptr<const View> view = browser.shown().view;
    if (focus.page != Page::node) {
        focus.first_line = static_cast<std::size_t>(
            std::max<std::ptrdiff_t>(static_cast<std::ptrdiff_t>(focus.first_line) + rows, 0));
    } else if (view && !view->ports.empty()) {
        const auto chosen = std::ranges::find(view->ports, focus.port, &PortView::name);
        const std::ptrdiff_t at = (chosen != view->ports.end() ? chosen - view->ports.begin() : 0) + rows;
        focus.port =
            view->ports.begin()[std::clamp<std::ptrdiff_t>(at, 0, std::ssize(view->ports) - 1)].name();
    }
}

void turn_to(Page page, Focus& focus) {
    focus.page = page;
    focus.first_line = 0;
}

}  // namespace

bool obey(Key key, Browser& browser, Focus& focus, Size size) {
    constexpr std::ptrdiff_t all = INT32_MAX;
    const auto half_a_screen = static_cast<std::ptrdiff_t>(size.lines / 2);
    switch (key) {
        case Key::quit: return false;
        case Key::left: browser.take(Step::back); break;
        case Key::right: browser.take(Step::forward); break;
        case Key::far_left: browser.take(Step::far_back); break;
        case Key::far_right: browser.take(Step::far_forward); break;
        case Key::event: browser.take(Step::previous_event); break;
        case Key::now: browser.take(Step::present); break;
        case Key::up: move_by(-1, browser, focus); break;
        case Key::down: move_by(1, browser, focus); break;
        case Key::page_up: move_by(-half_a_screen, browser, focus); break;
        case Key::page_down: move_by(half_a_screen, browser, focus); break;
        case Key::home: move_by(-all, browser, focus); break;
        case Key::end: move_by(all, browser, focus); break;
        case Key::help: turn_to(focus.page == Page::help ? Page::node : Page::help, focus); break;
        case Key::escape: turn_to(Page::node, focus); break;
        case Key::enter:
            move_by(0, browser, focus);
            turn_to(focus.page == Page::node && !focus.port.empty() ? Page::port : Page::node, focus);
            if (focus.page == Page::port) {
                browser.ask_for_cables();
            }
            break;
        case Key::none: break;
    }
    return true;
}

}  // namespace rdmafs::top
