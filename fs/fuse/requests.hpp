#pragma once

#include <unordered_map>

#include "fs/fuse/libfuse.hpp"
#include "fs/state/view.hpp"
#include "fs/tree/writing.hpp"

namespace rdmafs::fuse {

tree::Caller caller_of(fuse_req_t request);

// The one place where an Error becomes a reply.
void reply_error(fuse_req_t request, int code);

// The kernel's requests that wait for answers. Each gets one reply: from its step, or for an interrupt.
class Requests {
public:
    // A change that is under way cannot be called back, so its writer is not told that it was.
    enum class Interruptible { no, yes };

    explicit Requests(State& state) : state_(state) {}
    Requests(const Requests&) = delete;
    Requests& operator=(const Requests&) = delete;
    ~Requests();

    // The step replies, or throws. See State::run().
    template <class Step>
    void serve(fuse_req_t request, Step step, Interruptible interruptible = Interruptible::yes) {
        auto inquiry = state_.run([this, request, step = std::move(step)](View& view) {
            try {
                step(view);
            } catch (const Error& error) {
                reply_error(request, error.code());
            } catch (const std::bad_alloc&) {
                reply_error(request, ENOMEM);
            }
            waiting_.erase(request);
        });
        if (inquiry->resume) {
            wait(request, std::move(inquiry), interruptible);
        }
    }

    [[nodiscard]] bool any_waiting() const { return !waiting_.empty(); }
    [[nodiscard]] Due next_interrupt() const { return next_interrupt_; }
    void answer_interrupts();

private:
    struct Waiting {
        std::shared_ptr<Inquiry> inquiry;
        TimePoint interruptible_from;
        bool interrupted = false;
    };

    void wait(fuse_req_t request, std::shared_ptr<Inquiry> inquiry, Interruptible interruptible);
    void note_interrupt(Waiting& waiting);

    State& state_;
    std::unordered_map<fuse_req_t, Waiting> waiting_;
    Due next_interrupt_;
};

}  // namespace rdmafs::fuse
