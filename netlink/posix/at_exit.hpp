#pragma once

#include <utility>

namespace rdmafs {

// Undoes something when its scope ends, in whatever way.
template <class Undo>
class AtExit {
public:
    explicit AtExit(Undo undo) : undo_(std::move(undo)) {}
    AtExit(const AtExit&) = delete;
    AtExit& operator=(const AtExit&) = delete;
    ~AtExit() { undo_(); }

private:
    Undo undo_;
};

}  // namespace rdmafs
