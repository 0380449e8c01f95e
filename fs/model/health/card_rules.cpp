#include <map>
#include <set>

#include "fs/model/health/checks.hpp"
#include "netlink/lists.hpp"

namespace rdmafs::rules {
namespace {

using Kind = PciFunction::Kind;

struct Card {
    std::vector<const PciFunction*> functions;
    PciModel model;
    bool works = false;  // it has an RDMA device, or had one that is missed
    bool is_beside_gpu = false;

    [[nodiscard]] const PciPlace& place() const { return functions.front()->place; }
    [[nodiscard]] bool is_infiniband() const { return functions.front()->kind == Kind::infiniband; }
};

// The cards that could have an RDMA device, and which of them the node is built on.
class Cards {
public:
    explicit Cards(const NodeFacts& node) {
        for (const DeviceFacts& device : node.devices) {
            with_device_.insert(device.adapter.pci_address.value_or(""));
        }
        for (const MissingDevice& device : node.missing) {
            with_device_.insert(device.place.address().value_or(""));
        }
        for (const PciFunction& function : node.functions) {
            if (function.is_adapter()) {
                add(function, node);
            }
        }
        for (const auto& [address, card] : all) {
            Tally& tally = models_[card.model];
            ++tally.cards;
            tally.working += card.works ? 1 : 0;
            tally.beside_gpus += card.is_beside_gpu ? 1 : 0;
            tally.is_infiniband |= card.is_infiniband();
        }
        for (const auto& [model, tally] : models_) {
            if (does_rdma(model)) {
                most_ = std::max(most_, tally.rank());
                most_beside_gpus_ = std::max(most_beside_gpus_, tally.beside_gpus);
            }
        }
    }

    [[nodiscard]] bool has_device(const PciFunction& function) const {
        return function.has_device || with_device_.contains(function.address());
    }
    [[nodiscard]] bool does_rdma(const PciModel& model) const {
        const Tally& tally = models_.at(model);
        return tally.working > 0 || tally.is_infiniband ||
               (model.vendor == mellanox && tally.beside_gpus > 1);
    }
    [[nodiscard]] bool is_of_main_model(const Card& card) const {
        const Tally& tally = models_.at(card.model);
        return does_rdma(card.model) &&
               (tally.rank() == most_ || (tally.beside_gpus > 1 && tally.beside_gpus == most_beside_gpus_));
    }
    // A front-end card can be of the rails' model.
    [[nodiscard]] bool is_rail(const Card& card) const {
        const Tally& tally = models_.at(card.model);
        return is_of_main_model(card) && (card.is_beside_gpu || 2 * tally.beside_gpus < tally.cards);
    }
    [[nodiscard]] bool its_fellows_work(const Card& card) const {
        const Tally& tally = models_.at(card.model);
        return card.is_beside_gpu ? tally.working > 0 : is_nearly_all(tally.working, tally.cards);
    }

    std::map<std::string, Card> all;

private:
    struct Tally {
        std::size_t cards = 0;
        std::size_t working = 0;
        std::size_t beside_gpus = 0;
        bool is_infiniband = false;

        // Of two that are equally common, an InfiniBand model that works is the node's own.
        [[nodiscard]] std::pair<std::size_t, bool> rank() const {
            return {cards, is_infiniband && working > 0};
        }
    };

    void add(const PciFunction& function, const NodeFacts& node) {
        Card& card = all[card_at(function.address())];
        card.functions.push_back(&function);
        card.model = std::max(card.model, function.model);
        card.works |= has_device(function);
        card.is_beside_gpu = gpus_beside(function.place, node) > 0;
    }

    std::set<std::string> with_device_;
    std::map<PciModel, Tally> models_;
    std::pair<std::size_t, bool> most_;
    std::size_t most_beside_gpus_ = 0;
};

Finding finding_at(const PciFunction& function, Severity severity, const char* check, const char* expected) {
    return {.severity = severity,
            .device = function.address(),
            .check = check,
            .found = "none",
            .expected = expected,
            .pci_address = function.address()};
}

// A DPU or a spare card may be left without a driver on purpose. A rail is not.
void check_driver(Findings& findings, const PciFunction& function, const Card& card, const Cards& cards) {
    const bool is_needed = card.works || cards.is_rail(card) ||
                           (card.is_infiniband() && (cards.is_of_main_model(card) || !card.model.device));
    if (is_needed || cards.does_rdma(card.model)) {
        findings.push_back(
            finding_at(function, is_needed ? Severity::critical : Severity::note, "no_driver", "a_driver"));
    }
}

// In a bond or on a multi-plane adapter, one function has the device and the others only interfaces.
bool lacks_device(const PciFunction& function, const Card& card, const Cards& cards) {
    const std::string driver = function.driver.value_or("");
    if (function.is_given_away()) {
        return false;
    }
    if (card.works) {
        // Without any, the interfaces were not saved.
        return !function.has_interface && drivers::traits_of(driver).always_has_device &&
               std::ranges::any_of(card.functions, &PciFunction::has_interface);
    }
    if (function.kind == Kind::infiniband) {
        return true;
    }
    return function.has_interface
               ? cards.is_rail(card) && cards.its_fellows_work(card) && &function == card.functions.front()
               : cards.is_rail(card) || drivers::traits_of(driver).always_has_device;
}

// A switch, or else the slots of one host bridge.
std::string neighbourhood_of(const PciPlace& place) {
    return place.is_behind_switch() ? place.addresses.front() : place.host_bridge;
}

struct Neighbourhood {
    std::vector<const PciFunction*> gpus;
    std::vector<const PciPlace*> rails;
    std::vector<const Card*> other_cards;
};

std::map<std::string, Neighbourhood> neighbourhoods_in(const NodeFacts& node, const Cards& cards) {
    std::map<std::string, Neighbourhood> found;
    for (const PciFunction& function : node.functions) {
        if (function.kind == Kind::gpu) {
            found[neighbourhood_of(function.place)].gpus.push_back(&function);
        } else if (function.kind == Kind::data_direct) {
            found[neighbourhood_of(function.place)].rails.push_back(&function.place);
        }
    }
    for (const auto& [address, card] : cards.all) {
        if (cards.is_of_main_model(card)) {
            found[neighbourhood_of(card.place())].rails.push_back(&card.place());
        } else if (cards.does_rdma(card.model)) {
            found[neighbourhood_of(card.place())].other_cards.push_back(&card);
        }
    }
    // That one has gone is told by its name.
    for (const MissingDevice& device : node.missing) {
        if (!device.place.addresses.empty() && !cards.all.contains(card_at(device.place.addresses.back()))) {
            found[neighbourhood_of(device.place)].rails.push_back(&device.place);
        }
    }
    std::erase_if(found, [](const auto& each) { return each.second.gpus.empty(); });
    return found;
}

// How many rails nearly every GPU that is like this one has in its neighbourhood.
std::size_t usual_rails(const std::map<std::string, Neighbourhood>& all, const PciFunction& like) {
    std::vector<std::size_t> rails;
    for (const auto& [name, each] : all) {
        for (const PciFunction* gpu : each.gpus) {
            if (gpu->model == like.model && gpu->place.is_behind_switch() == like.place.is_behind_switch()) {
                rails.push_back(each.rails.size());
            }
        }
    }
    sort_by(rails);
    return rails.at(rails.size() / 4);
}

// A card of another model stands in for a rail, unless cards of that model sit beside rails elsewhere.
std::size_t rails_and_stand_ins(const Neighbourhood& here, const std::map<std::string, Neighbourhood>& all) {
    const auto stands_in = [&](const Card* card) {
        return std::ranges::none_of(all, [&](const auto& other) {
            return &other.second != &here && !other.second.rails.empty() &&
                   std::ranges::count(other.second.other_cards, card->model, &Card::model) > 0;
        });
    };
    return here.rails.size() + static_cast<std::size_t>(std::ranges::count_if(here.other_cards, stands_in));
}

void check_gpus(Findings& findings, const NodeFacts& node, const Cards& cards) {
    const auto all = neighbourhoods_in(node, cards);
    for (const auto& [name, here] : all) {
        const std::size_t wanted = std::min(usual_rails(all, *here.gpus.front()), here.gpus.size());
        const auto nearness = [&rails = here.rails](const PciFunction* gpu) {
            std::ptrdiff_t shared = 0;
            for (const PciPlace* rail : rails) {
                const auto& way = gpu->place.addresses;
                shared = std::max(shared, std::ranges::mismatch(way, rail->addresses).in1 - way.begin());
            }
            return shared;
        };
        std::vector<const PciFunction*> farthest = here.gpus;
        sort_by(farthest, nearness);
        farthest.resize(wanted - std::min(wanted, rails_and_stand_ins(here, all)));
        for (const PciFunction* gpu : farthest) {
            findings.push_back(finding_at(*gpu, Severity::warning, "no_adapter", "an_adapter"));
        }
    }
}

}  // namespace

void check_cards(Findings& findings, const NodeFacts& node) {
    const Cards cards(node);
    // A copy of sysfs may not say which function a device is on.
    const bool all_placed = std::ranges::none_of(node.devices, [](const DeviceFacts& device) {
        return device.adapter.role == Role::pf && !device.adapter.pci_address;
    });
    for (const auto& [address, card] : cards.all) {
        for (const PciFunction* function : card.functions) {
            if (cards.has_device(*function)) {
                continue;
            }
            if (!function->driver) {
                check_driver(findings, *function, card, cards);
            } else if (all_placed && lacks_device(*function, card, cards)) {
                findings.push_back(finding_at(*function, Severity::critical, "no_device", "a_device"));
            }
        }
    }
    check_gpus(findings, node, cards);
}

}  // namespace rdmafs::rules
