#pragma once

#include <map>

#include "formatters/escape.hpp"
#include "formatters/names.hpp"
#include "formatters/numbers.hpp"
#include "netlink/devices.hpp"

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

    [[nodiscard]] Labels with(std::string_view name, const std::optional<std::string>& value) const {
        if (!value) {
            return *this;
        }
        Labels more;
        more.text_.reserve(text_.size() + name.size() + value->size() + std::size(R"(,="")"));
        more.text_.append(text_).append(text_.empty() ? "" : ",").append(name) += '=';
        append_label_value(more.text_, *value);
        return more;
    }

    template <Named Enum>
    [[nodiscard]] Labels with(std::string_view name, std::optional<Enum> value) const {
        return value ? with(name, name_or_number(*value)) : *this;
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
        if (!value) {
            return;
        }
        std::string& family = families_[metric.name];
        if (family.empty()) {
            family.append("# HELP ").append(metric.name).append(" ").append(metric.help);
            family.append("\n# TYPE ")
                .append(metric.name)
                .append(metric.name.ends_with("_total") ? " counter\n" : " gauge\n");
        }
        family += metric.name;
        if (!labels.text().empty()) {
            ((family += '{') += labels.text()) += '}';
        }
        family += ' ';
        append_number(family, *value);
        family += '\n';
    }

    [[nodiscard]] std::string finish() const {
        std::string out;
        for (const auto& entry : families_) {
            out += entry.second;
        }
        return out;
    }

private:
    std::map<std::string_view, std::string> families_;
};

}  // namespace rdmafs::text
