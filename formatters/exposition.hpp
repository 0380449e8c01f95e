#pragma once

#include <algorithm>
#include <vector>

#include "formatters/escape.hpp"
#include "formatters/names.hpp"
#include "formatters/numbers.hpp"
#include "netlink/devices.hpp"
#include "netlink/lists.hpp"

// Prometheus's text format.
namespace rdmafs::text {

struct Metric {
    std::string_view name;  // a counter if it ends in _total, otherwise a gauge
    std::string_view help;
};

class Labels {
public:
    Labels() = default;
    explicit Labels(const Device& device) : Labels(Labels().with("device", device.name)) {}

    [[nodiscard]] Labels with(std::string_view name, std::optional<std::string_view> value) const {
        Labels more;
        more.assign(*this, name, value);
        return more;
    }

    // The same, in the space that it has.
    void assign(const Labels& first, std::string_view name, std::optional<std::string_view> value) {
        text_ = first.text_;
        if (value) {
            text_.append(text_.empty() ? "" : ",").append(name) += '=';
            append_label_value(text_, *value);
        }
    }

    template <Named Enum>
    [[nodiscard]] Labels with(std::string_view name, std::optional<Enum> value) const {
        return value ? with(name, std::string_view(name_or_number(*value))) : *this;
    }

    [[nodiscard]] Labels on(std::optional<PortNumber> port) const {
        return port ? with("port", std::to_string(raw(*port))) : *this;
    }

    [[nodiscard]] const std::string& text() const { return text_; }

private:
    std::string text_;
};

// The format wants each metric's series together, whichever device they come from.
class Exposition {
public:
    void add(const Metric& metric, const Labels& labels, std::optional<std::uint64_t> value) {
        if (value) {
            std::string& text = begin_line(metric, labels);
            append_number(text, *value);
            text += '\n';
        }
    }

    // For a value that is no whole number.
    void add_text(const Metric& metric, const Labels& labels, std::string_view value) {
        (begin_line(metric, labels) += value) += '\n';
    }

    // Each piece is freed once it is copied, so that the text is never held twice.
    [[nodiscard]] std::string finish() {
        sort_by(families_, &Family::name);
        std::size_t size = 0;
        for (const Family& family : families_) {
            for (const std::string& piece : family.pieces) {
                size += piece.size();
            }
        }
        std::string out;
        out.reserve(size);
        for (Family& family : families_) {
            for (std::string& piece : family.pieces) {
                out += std::string(std::move(piece));
            }
        }
        return out;
    }

private:
    struct Family {
        std::string_view name;
        std::vector<std::string> pieces;

        std::string& room() {
            constexpr std::size_t piece_size = std::size_t{1} << 18U;
            constexpr std::size_t usual_line = 512;
            if (pieces.back().capacity() - pieces.back().size() < usual_line) {
                pieces.emplace_back().reserve(piece_size);
            }
            return pieces.back();
        }
    };

    std::string& begin_line(const Metric& metric, const Labels& labels) {
        const auto known = std::ranges::find(families_, metric.name.data(),
                                             [](const Family& each) { return each.name.data(); });
        std::string& text = (known != families_.end() ? *known : begin(metric)).room();
        text += metric.name;
        if (!labels.text().empty()) {
            ((text += '{') += labels.text()) += '}';
        }
        return text += ' ';
    }

    Family& begin(const Metric& metric) {
        if (const auto known = std::ranges::find(families_, metric.name, &Family::name);
            known != families_.end()) {
            return *known;
        }
        // Most families fit in this. The later pieces are large enough for malloc to hand them back.
        constexpr std::size_t first_piece_size = std::size_t{1} << 14U;
        const std::string name(metric.name);
        Family& family =
            families_.emplace_back(Family{metric.name,
                                          {"# HELP " + name + ' ' + std::string(metric.help) + "\n# TYPE " +
                                           name + (name.ends_with("_total") ? " counter\n" : " gauge\n")}});
        family.pieces.front().reserve(first_piece_size);
        return family;
    }

    std::vector<Family> families_;
};

}  // namespace rdmafs::text
