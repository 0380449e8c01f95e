#pragma once

#define NCURSES_NOMACROS  // they have names such as move and erase
#include <curses.h>

#include "mount-helpers/rdmafs-top/screen.hpp"

namespace rdmafs::top {

// The whole terminal, until it is destroyed. A signal that would end the program reads as the key that quits.
class Terminal {
public:
    // To be called before any thread starts, because ncurses' handlers must run on the one that draws.
    static void reserve_signals();
    // Ends the process by such a signal, if one came.
    static void pass_signal_on();

    Terminal();
    Terminal(const Terminal&) = delete;
    Terminal& operator=(const Terminal&) = delete;
    ~Terminal();

    [[nodiscard]] Size size() const;
    void draw(const Lines& lines) const;
    // As getch() gives it. It waits for a moment at most.
    [[nodiscard]] int next_key() const;

private:
    bool has_colours_ = false;
};

// Without colours or any other escape sequence.
std::string plain_text(const Lines& lines);

}  // namespace rdmafs::top
