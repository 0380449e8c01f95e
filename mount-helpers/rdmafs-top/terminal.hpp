#pragma once

#include "mount-helpers/rdmafs-top/screen.hpp"

namespace rdmafs::top {

enum class Key : std::uint8_t {
    none,
    left,
    right,
    far_left,
    far_right,
    event,
    now,
    up,
    down,
    page_up,
    page_down,
    home,
    end,
    enter,
    escape,
    help,
    quit
};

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
    // It waits for a moment at most.
    [[nodiscard]] Key next_key() const;

private:
    bool has_colours_ = false;
};

// Without colours or any other escape sequence.
std::string plain_text(const Lines& lines);

}  // namespace rdmafs::top
