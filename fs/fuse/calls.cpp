#include "fs/fuse/calls.hpp"

namespace rdmafs::fuse {
namespace {

// Programs written for sysfs never expect EINTR, and a shell's glob would silently lose names to a
// SIGCHLD. So a signal ends only a wait that has become long.
constexpr std::chrono::milliseconds uninterrupted_wait{200};

}  // namespace

Caller caller_of(fuse_req_t call) {
    const fuse_ctx* context = fuse_req_ctx(call);
    return {context->uid, ThreadId{static_cast<std::uint32_t>(context->pid)}};
}

// ENOSYS would switch the operation off for good, and the kernel rejects its own internal errnos.
// EINTR from a driver or a capture would make a reader try again for ever.
void reply_error(fuse_req_t call, int code) {
    constexpr int first_internal_errno = 512;
    constexpr int internal_not_supported = 524;
    if (code == ENOSYS || code == internal_not_supported) {
        code = EOPNOTSUPP;
    }
    fuse_reply_err(call, code <= 0 || code == EINTR || code >= first_internal_errno ? EIO : code);
}

Calls::~Calls() {
    for (const auto& [call, waiting] : waiting_) {
        waiting.request->cancel();
        reply_error(call, ENOTCONN);
    }
}

void Calls::wait(fuse_req_t call, std::shared_ptr<Request> request, Interruptible interruptible) {
    waiting_[call] = {std::move(request), engine_.environment.now() + uninterrupted_wait};
    if (interruptible == Interruptible::yes) {
        // libfuse holds the request's lock during this call, so the reply must come later.
        const auto on_interrupt = [](fuse_req_t interrupted, void* self) {
            auto& calls = *static_cast<Calls*>(self);
            calls.note_interrupt(calls.waiting_.at(interrupted));
        };
        fuse_req_interrupt_func(call, on_interrupt, this);
    }
}

void Calls::note_interrupt(Waiting& waiting) {
    waiting.interrupted = true;
    next_interrupt_ = sooner(next_interrupt_, waiting.interruptible_from);
}

void Calls::answer_interrupts() {
    if (!next_interrupt_ || *next_interrupt_ > engine_.environment.now()) {
        return;
    }
    next_interrupt_.reset();
    for (auto entry = waiting_.begin(); entry != waiting_.end();) {
        Waiting& waiting = entry->second;
        if (waiting.interrupted && waiting.interruptible_from <= engine_.environment.now()) {
            waiting.request->cancel();
            fuse_reply_err(entry->first, EINTR);
            entry = waiting_.erase(entry);
            continue;
        }
        if (waiting.interrupted) {
            note_interrupt(waiting);
        }
        ++entry;
    }
}

}  // namespace rdmafs::fuse
