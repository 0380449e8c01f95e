#include "fs/fuse/requests.hpp"

namespace rdmafs::fuse {
namespace {

// Programs written for sysfs never expect EINTR, and a shell's glob would silently lose names to a
// SIGCHLD. So a signal ends only a wait that has become long.
constexpr std::chrono::milliseconds uninterrupted_wait{200};

}  // namespace

tree::Caller caller_of(fuse_req_t request) {
    const fuse_ctx* context = fuse_req_ctx(request);
    return {context->uid, ThreadId{static_cast<std::uint32_t>(context->pid)}};
}

// ENOSYS would switch the operation off for good, and the kernel rejects its own internal errnos.
void reply_error(fuse_req_t request, int code) {
    constexpr int first_internal_errno = 512;
    constexpr int internal_not_supported = 524;
    if (code == ENOSYS || code == internal_not_supported) {
        code = EOPNOTSUPP;
    }
    fuse_reply_err(request, code <= 0 || code >= first_internal_errno ? EIO : code);
}

Requests::~Requests() {
    for (const auto& [request, waiting] : waiting_) {
        waiting.inquiry->end();
        reply_error(request, ENOTCONN);
    }
}

void Requests::wait(fuse_req_t request, std::shared_ptr<Inquiry> inquiry, Interruptible interruptible) {
    waiting_[request] = {std::move(inquiry), state_.environment.now() + uninterrupted_wait};
    if (interruptible == Interruptible::yes) {
        // libfuse holds the request's lock during this call, so the reply must come later.
        const auto on_interrupt = [](fuse_req_t interrupted, void* self) {
            auto& requests = *static_cast<Requests*>(self);
            requests.note_interrupt(requests.waiting_.at(interrupted));
        };
        fuse_req_interrupt_func(request, on_interrupt, this);
    }
}

void Requests::note_interrupt(Waiting& waiting) {
    waiting.interrupted = true;
    next_interrupt_ = sooner(next_interrupt_, waiting.interruptible_from);
}

void Requests::answer_interrupts() {
    if (!next_interrupt_ || *next_interrupt_ > state_.environment.now()) {
        return;
    }
    next_interrupt_.reset();
    for (auto entry = waiting_.begin(); entry != waiting_.end();) {
        Waiting& waiting = entry->second;
        if (waiting.interrupted && waiting.interruptible_from <= state_.environment.now()) {
            waiting.inquiry->end();
            reply_error(entry->first, EINTR);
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
