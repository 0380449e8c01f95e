#include "fs/store/deltas.hpp"

namespace rdmafs::store {
namespace {

// `members` is followed by pairs of a member's position, from 1, and its change, and then by 0. `replace` is
// followed by a size and a value.
enum class Change : std::uint8_t { members, add, replace };

constexpr unsigned more_follows = 0x80;

[[noreturn]] void fail_for_damage() {
    throw Error(EBADMSG, "a block of samples is damaged");
}

void append_varint(std::string& out, std::uint64_t number) {
    for (; number >= more_follows; number >>= 7U) {
        out += static_cast<char>(number | more_follows);
    }
    out += static_cast<char>(number);
}

std::uint64_t take_varint(std::string_view& in) {
    std::uint64_t number = 0;
    for (unsigned shift = 0; shift < 64 && !in.empty(); shift += 7) {
        const auto byte = static_cast<unsigned char>(in.front());
        in.remove_prefix(1);
        number |= std::uint64_t{byte & ~more_follows} << shift;
        if (byte < more_follows) {
            return number;
        }
    }
    fail_for_damage();
}

std::size_t members_in(const msgpack_object& value) {
    return value.type == MSGPACK_OBJECT_ARRAY ? value.via.array.size
           : value.type == MSGPACK_OBJECT_MAP ? value.via.map.size
                                              : 0;
}

msgpack_object& member_of(const msgpack_object& value, std::size_t at) {
    return value.type == MSGPACK_OBJECT_ARRAY ? value.via.array.ptr[at] : value.via.map.ptr[at].val;
}

bool have_one_shape(const msgpack_object& one, const msgpack_object& other) {
    return one.type == other.type && members_in(one) > 0 && members_in(one) == members_in(other) &&
           (one.type == MSGPACK_OBJECT_ARRAY ||
            std::ranges::equal(pairs_of(one), pairs_of(other), msgpack_object_equal, &msgpack_object_kv::key,
                               &msgpack_object_kv::key));
}

// Returns whether they differ. If they do not, it may still have added to `shapes`.
bool append_change(Steps& steps, const msgpack_object& before, const msgpack_object& after) {
    if (have_one_shape(before, after)) {
        append_varint(steps.shapes, raw(Change::members));
        const std::size_t start = steps.shapes.size();
        for (std::size_t at = 0; at < members_in(after); ++at) {
            const std::size_t size = steps.shapes.size();
            append_varint(steps.shapes, at + 1);
            if (!append_change(steps, member_of(before, at), member_of(after, at))) {
                steps.shapes.resize(size);
            }
        }
        append_varint(steps.shapes, 0);
        return steps.shapes.size() > start + 1;
    }
    if (msgpack_object_equal(before, after)) {
        return false;
    }
    if (before.type == MSGPACK_OBJECT_POSITIVE_INTEGER && after.type == before.type) {
        // The sign goes to the lowest bit, so that a small fall is short too.
        const std::uint64_t difference = after.via.u64 - before.via.u64;
        append_varint(steps.shapes, raw(Change::add));
        append_varint(steps.numbers, difference << 1U ^ -(difference >> 63U));
    } else {
        append_step(steps, nullptr, after);
    }
    return true;
}

}  // namespace

void append_step(Steps& steps, const msgpack_object* before, const msgpack_object& after) {
    if (before != nullptr && have_one_shape(*before, after)) {
        append_change(steps, *before, after);
        return;
    }
    Packer packer;
    msgpack_pack_object(*packer, after);
    append_varint(steps.shapes, raw(Change::replace));
    append_varint(steps.shapes, packer.bytes.size());
    steps.shapes += packer.bytes;
}

void StepReader::apply(msgpack_object& value, unsigned depth) {
    constexpr unsigned deepest = 32;
    const std::uint64_t change = take_varint(shapes_);
    if (change == raw(Change::members) && depth < deepest) {
        while (const std::uint64_t position = take_varint(shapes_)) {
            if (position > members_in(value)) {
                fail_for_damage();
            }
            apply(member_of(value, position - 1), depth + 1);
        }
    } else if (change == raw(Change::add) && value.type == MSGPACK_OBJECT_POSITIVE_INTEGER) {
        const std::uint64_t number = take_varint(numbers_);
        value.via.u64 += number >> 1U ^ -(number & 1U);
    } else if (change == raw(Change::replace)) {
        const std::uint64_t size = take_varint(shapes_);
        const std::string_view bytes = shapes_.substr(0, size);
        shapes_.remove_prefix(bytes.size());
        value = *parts_.emplace_back(bytes);
    } else {
        fail_for_damage();
    }
}

}  // namespace rdmafs::store
