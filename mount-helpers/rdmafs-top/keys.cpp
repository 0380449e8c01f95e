#include "mount-helpers/rdmafs-top/keys.hpp"

#include <algorithm>

#include "mount-helpers/rdmafs-top/terminal.hpp"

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

bool obey(int key, Browser& browser, Focus& focus, Size size) {
    constexpr int escape = 27;
    constexpr std::ptrdiff_t all = INT32_MAX;
    const auto half_a_screen = static_cast<std::ptrdiff_t>(size.lines / 2);
    switch (key) {
        case 'q':
        case 'Q': return false;
        case KEY_LEFT: browser.take(Step::back); break;
        case KEY_RIGHT: browser.take(Step::forward); break;
        case KEY_SLEFT:
        case '<': browser.take(Step::far_back); break;
        case KEY_SRIGHT:
        case '>': browser.take(Step::far_forward); break;
        case 'e': browser.take(Step::previous_event); break;
        case 'n': browser.take(Step::present); break;
        case KEY_UP: move_by(-1, browser, focus); break;
        case KEY_DOWN: move_by(1, browser, focus); break;
        case KEY_PPAGE: move_by(-half_a_screen, browser, focus); break;
        case KEY_NPAGE: move_by(half_a_screen, browser, focus); break;
        case KEY_HOME: move_by(-all, browser, focus); break;
        case KEY_END: move_by(all, browser, focus); break;
        case '?': turn_to(focus.page == Page::help ? Page::node : Page::help, focus); break;
        case escape: turn_to(Page::node, focus); break;
        case KEY_ENTER:
        case '\n':
            move_by(0, browser, focus);
            turn_to(focus.page == Page::node && !focus.port.empty() ? Page::port : Page::node, focus);
            if (focus.page == Page::port) {
                browser.ask_for_cables();
            }
            break;
        default: break;
    }
    return true;
}

}  // namespace rdmafs::top
