#pragma once

#include "fs/host/demo/model.hpp"

// The simulated kernel's commands. The caller holds its lock. A refusal is a thrown Error.
namespace rdmafs::sim {

struct Question {
    Kernel& kernel;
    netlink::Command command{};
    netlink::Attributes attributes;

    [[nodiscard]] Device& device() const;
    [[nodiscard]] Port& port() const;
    [[nodiscard]] bool is_about(netlink::Attr resource) const;
    [[nodiscard]] netlink::Message begin_reply(const Device& device) const;
};

[[noreturn]] void refuse(int code);

netlink::Message answer(const Question& question);

// The chunk of a dump that starts at `position`, which it advances; nothing at the end.
std::optional<netlink::Message> next_chunk(const Question& question, std::size_t& position,
                                           std::size_t capacity);

// The statistics commands' share of the above.
netlink::Message answer_statistics(const Question& question);
std::vector<Object> qp_counter_rows(const Kernel& kernel, const Device& device);

}  // namespace rdmafs::sim
