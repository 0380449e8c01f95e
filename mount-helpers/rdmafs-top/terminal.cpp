#include "mount-helpers/rdmafs-top/terminal.hpp"

#define NCURSES_NOMACROS  // they have names such as move and erase
#include <curses.h>
#include <langinfo.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <csignal>

#include "netlink/posix/error.hpp"

namespace rdmafs::top {
namespace {

std::atomic<int> ending_signal{0};

void mask_signals_of_ncurses(int how) {
    sigset_t signals{};
    sigemptyset(&signals);
    sigaddset(&signals, SIGTSTP);
    sigaddset(&signals, SIGWINCH);
    pthread_sigmask(how, &signals, nullptr);
}

// Blocks where the locale has them.
std::string drawn(const Phrase& phrase, std::size_t most) {
    constexpr auto blocks = std::to_array<std::string_view>({"_", "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"});
    static_assert(blocks.size() == bar_heights.size());
    std::string text = phrase.text().substr(0, most);
    // NOLINTNEXTLINE(concurrency-mt-unsafe): the locale does not change
    if (phrase.style() != Style::bars || std::string_view(nl_langinfo(CODESET)) != "UTF-8") {
        return text;
    }
    std::string bars;
    for (const char height : text) {
        bars += height == ' ' ? " " : blocks.at(bar_heights.find(height));
    }
    return bars;
}

}  // namespace

void Terminal::reserve_signals() {
    mask_signals_of_ncurses(SIG_BLOCK);
}

void Terminal::pass_signal_on() {
    if (ending_signal != 0) {
        static_cast<void>(std::signal(ending_signal, SIG_DFL));
        static_cast<void>(std::raise(ending_signal));
    }
}

Terminal::Terminal() {
    for (const int each : {SIGHUP, SIGINT, SIGQUIT, SIGTERM}) {
        static_cast<void>(std::signal(each, [](int number) { ending_signal = number; }));
    }
    const bool is_known = newterm(nullptr, stdout, stdin) != nullptr;
    if (!is_known || tigetstr("cup") == nullptr) {
        if (is_known) {
            endwin();
        }
        throw Error(ENOTTY, "TERM names no terminal that can be drawn on; set it, or give --once");
    }
    mask_signals_of_ncurses(SIG_UNBLOCK);
    cbreak();
    noecho();
    keypad(stdscr, true);
    curs_set(0);
    set_escdelay(100);
    wtimeout(stdscr, 100);
    const char* no_colour = std::getenv("NO_COLOR");  // NOLINT(concurrency-mt-unsafe): nothing sets any
    has_colours_ = (no_colour == nullptr || *no_colour == '\0') && has_colors() && start_color() == OK &&
                   use_default_colors() == OK;
    for (const auto& [style, colour] : std::to_array<std::pair<Style, short>>({{Style::good, COLOR_GREEN},
                                                                               {Style::warning, COLOR_YELLOW},
                                                                               {Style::critical, COLOR_RED},
                                                                               {Style::bars, COLOR_CYAN}})) {
        if (has_colours_) {
            init_pair(static_cast<short>(style), colour, -1);
        }
    }
}

Terminal::~Terminal() {
    endwin();
}

Size Terminal::size() const {
    return {static_cast<std::size_t>(std::max(COLS, 1)), static_cast<std::size_t>(std::max(LINES, 1))};
}

void Terminal::draw(const Lines& lines) const {
    erase();
    int row = 0;
    for (const Line& line : lines) {
        wmove(stdscr, row++, 0);
        std::size_t room = size().columns;
        for (const Phrase& phrase : line.phrases) {
            const Style style = phrase.style();
            const bool is_coloured = has_colours_ && !line.is_chosen && style != Style::heading;
            const attr_t weight = style == Style::heading || style == Style::critical ? A_BOLD : A_NORMAL;
            attr_set(weight | (line.is_chosen && style != Style::bars ? A_REVERSE : A_NORMAL),
                     is_coloured ? static_cast<short>(style) : short{0}, nullptr);
            addstr(drawn(phrase, room).c_str());
            room -= std::min(room, phrase.text().size());
        }
    }
    refresh();
}

Key Terminal::next_key() const {
    constexpr int escape = 27;
    constexpr int form_feed = 12;
    const int key = getch();
    // A terminal that has hung up is none any more.
    if (ending_signal != 0 || (key == ERR && isatty(STDIN_FILENO) == 0)) {
        return Key::quit;
    }
    switch (key) {
        case KEY_LEFT: return Key::left;
        case KEY_RIGHT: return Key::right;
        case KEY_SLEFT:
        case '<': return Key::far_left;
        case KEY_SRIGHT:
        case '>': return Key::far_right;
        case 'e': return Key::event;
        case 'n': return Key::now;
        case KEY_UP: return Key::up;
        case KEY_DOWN: return Key::down;
        case KEY_PPAGE: return Key::page_up;
        case KEY_NPAGE: return Key::page_down;
        case KEY_HOME: return Key::home;
        case KEY_END: return Key::end;
        case KEY_ENTER:
        case '\n': return Key::enter;
        case escape: return Key::escape;
        case '?': return Key::help;
        case 'q':
        case 'Q': return Key::quit;
        case form_feed: clearok(curscr, true); return Key::none;
        default: return Key::none;
    }
}

std::string plain_text(const Lines& lines) {
    std::string text;
    for (const Line& line : lines) {
        for (const Phrase& phrase : line.phrases) {
            text += drawn(phrase, std::string::npos);
        }
        text.resize(text.find_last_not_of(' ') + 1);
        text += '\n';
    }
    return text;
}

}  // namespace rdmafs::top
