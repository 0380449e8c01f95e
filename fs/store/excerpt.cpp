#include "fs/store/excerpt.hpp"

#include "fs/store/calendar.hpp"

namespace rdmafs::store {

Excerpt::Excerpt(const std::vector<Record>& records) {
    for (Record record : records) {
        record.id = RecordId::none;
        put(record);
    }
}

std::vector<Record> Excerpt::find(Kind kind, Tick from, Tick to, std::size_t most, End end) const {
    std::vector<Record> found;
    auto first = records_.lower_bound({kind, from, RecordId::none});
    auto last = from <= to ? records_.upper_bound({kind, to, RecordId{INT64_MAX}}) : first;
    while (first != last && found.size() < most) {
        found.push_back((end == End::oldest ? first++ : --last)->second);
    }
    if (end == End::newest) {
        std::ranges::reverse(found);
    }
    return found;
}

RecordId Excerpt::put(const Record& record) {
    RecordId id = record.id;
    if (id == RecordId::none) {
        id = RecordId{keys_.empty() ? 1 : raw(keys_.rbegin()->first) + 1};
    }
    records_.erase(keys_[id]);
    keys_[id] = {record.kind, record.last, id};
    (records_[keys_[id]] = record).id = id;
    return id;
}

void Excerpt::erase(Kind kind, Tick up_to) {
    records_.erase(records_.lower_bound({kind, first_tick, RecordId::none}),
                   records_.upper_bound({kind, up_to, RecordId{INT64_MAX}}));
}

std::vector<Record> Excerpt::records() const {
    return values_of(records_);
}

WallTime Excerpt::end() const {
    const Calendar calendar(*this);
    return calendar.time_of(calendar.end());
}

void Excerpt::forget_owners() {
    for (Record record : all(Kind::job)) {
        record.data = pack(unpack<JobRun>(record.data).without_owner());
        put(record);
    }
}

}  // namespace rdmafs::store
