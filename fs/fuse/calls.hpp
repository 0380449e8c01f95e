#pragma once

#include <unordered_map>

#include "fs/collect/engine.hpp"
#include "fs/fuse/slices.hpp"

namespace rdmafs::fuse {

Caller caller_of(fuse_req_t call);

// The one place where an Error becomes a reply.
void reply_error(fuse_req_t call, int code);

// The kernel's calls, each served by a request. Each gets one reply: from its step, or for an interrupt.
class Calls {
public:
    // A change that is under way cannot be called back, so its writer is not told that it was.
    enum class Interruptible { no, yes };

    explicit Calls(Engine& engine) : engine_(engine) {}
    Calls(const Calls&) = delete;
    Calls& operator=(const Calls&) = delete;
    ~Calls();

    // The step replies, or throws.
    template <class Step>
    void serve(fuse_req_t call, Step step, Interruptible interruptible = Interruptible::yes) {
        auto replying = [this, call, step = std::move(step)](Request& request) {
            try {
                step(request);
            } catch (const Error& error) {
                reply_error(call, error.code());
            } catch (const std::bad_alloc&) {
                reply_error(call, ENOMEM);
            }
            waiting_.erase(call);
        };
        if (auto request = engine_.start(std::move(replying), caller_of(call)); !request->has_ended()) {
            wait(call, std::move(request), interruptible);
        }
    }

    [[nodiscard]] bool any_waiting() const { return !waiting_.empty() || slices.any_put_off(); }
    [[nodiscard]] Due next_interrupt() const { return next_interrupt_; }
    void answer_interrupts();

    Slices slices;

private:
    struct Waiting {
        std::shared_ptr<Request> request;
        TimePoint interruptible_from;
        bool interrupted = false;
    };

    void wait(fuse_req_t call, std::shared_ptr<Request> request, Interruptible interruptible);
    void note_interrupt(Waiting& waiting);

    Engine& engine_;
    std::unordered_map<fuse_req_t, Waiting> waiting_;
    Due next_interrupt_;
};

}  // namespace rdmafs::fuse
